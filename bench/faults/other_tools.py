"""Faults of tools that the other sets lack, each with the words that its headline should have.

The words were written with the fault, before it was run. The first word of a name is the tool.
"""

# ruff: noqa: E501
from bench.faults.everyday import Job, package, w


def fault(setup: str, command: str, words: str) -> Job:
    return Job(setup, command, True, tuple(words.split("|")))


def passes(setup: str, command: str) -> Job:
    return Job(setup, command, False)


def chart(template: str, version: str = "version: 0.1.0") -> str:
    return w("Chart.yaml", f"apiVersion: v2\nname: shop\n{version}") + w("values.yaml", "port: 80") + w("templates/a.yaml", f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\ndata:\n  a: {template}")  # fmt: skip


def mix(test: str = "assert 1 == 1", code: str = "", more: str = "") -> str:
    project = f'defmodule Shop.MixProject do\n  use Mix.Project\n  def project, do: [app: :shop, version: "0.1.0"{more}]\nend'
    case = f'defmodule CartTest do\n  use ExUnit.Case\n  test "adds tax" do\n    {test}\n  end\nend'
    return w("mix.exs", project) + w("lib/cart.ex", f"defmodule Cart do\n{code}\nend") + w("test/test_helper.exs", "ExUnit.start()") + w("test/cart_test.exs", case)  # fmt: skip


def junit(body: str) -> str:
    return w("CartTest.java", f"import org.junit.*;\npublic class CartTest {{ {body} }}") + f"javac -cp {JUNIT} CartTest.java; "  # fmt: skip


def ant(body: str) -> str:
    return w("build.xml", f'<project default="build"><target name="build">{body}</target></project>')  # fmt: skip


def meson(body: str, code: str = "int main(void) { return 0; }") -> str:
    return w("meson.build", f"project('shop', 'c')\n{body}") + w("a.c", code)


def play(*tasks: str) -> str:
    return w("site.yml", "- hosts: all\n  gather_facts: false\n  tasks:\n" + "".join(f"  - {task}\n" for task in tasks))  # fmt: skip


def feature(step: str, top: str = "") -> str:
    steps = f"{top}\nfrom behave import given\n@given('a cart')\ndef cart(context): {step}"
    return w("features/a.feature", "Feature: Cart\n  Scenario: Adds tax\n    Given a cart") + w("features/steps/a.py", steps)  # fmt: skip


def task(body: str) -> str:
    return w("Taskfile.yml", f"version: '3'\ntasks:\n  build:\n    {body}")


def proto(body: str) -> str:
    return w("shop/v1/cart.proto", f'syntax = "proto3";\npackage shop.v1;\n{body}')


def workflow(job: str) -> str:
    return "repo; " + w(".github/workflows/ci.yml", f"on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    {job}")  # fmt: skip


def spec(body: str) -> str:
    return w("spec/cart_spec.lua", f"describe('cart', function()\n it('adds tax', function()\n {body}\n end)\nend)")  # fmt: skip


def jasmine(body: str, top: str = "") -> str:
    return package(test="jasmine a.spec.js") + w("a.spec.js", f"{top}\ndescribe('cart', () => it('adds tax', () => {{ {body} }}))")  # fmt: skip


def ava(body: str) -> str:
    link = 'mkdir node_modules; ln -s "$(dirname "$(realpath "$(which ava)")")/.." node_modules/ava; '  # fmt: skip
    return package(test="ava") + link + w("test.js", f"import test from 'ava'\n{body}")


def rollup(code: str) -> str:
    return package(build="rollup src/main.js -o dist/a.js") + w("src/main.js", code) + w("src/b.js", "export const b = 1")  # fmt: skip


def site(config: str = "", page: str = "# Shop") -> str:
    return w("mkdocs.yml", f"site_name: Shop\n{config}") + w("docs/index.md", page)


JUNIT = ".:/usr/share/java/junit4.jar"
RUN_JUNIT = f"java -cp {JUNIT} org.junit.runner.JUnitCore CartTest"
PLAY = "ansible-playbook -i localhost, -c local site.yml"
JAVAC = '<javac srcdir="." includeantruntime="false"/>'
BUILT = "executable('shop', 'a.c')"
PATCH = w("a.diff", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two")
# fmt: off
JOBS = {
    "tofu variable": fault(w("main.tf", 'variable "region" {}'), "tofu plan -input=false", "required variable|is not set"),
    "tofu reference": fault(w("main.tf", 'output "a" { value = var.region }'), "tofu validate", "undeclared|not been declared"),
    "tofu module": fault(w("main.tf", 'module "net" { source = "./net" }') + w("net/main.tf", ""), "tofu validate", "not installed|not yet installed"),
    "tofu version": fault(w("main.tf", 'terraform { required_version = "< 0.9" }'), "tofu plan", "unsupported|incompatible|does not support"),
    "tofu validates": passes(w("main.tf", 'output "error" { value = 1 }'), "tofu validate"),
    "tofu plans": passes(w("main.tf", 'resource "terraform_data" "on_failure" { input = "error" }'), "tofu plan"),
    "helm nil": fault(chart("{{ .Values.image.tag }}"), "helm template .", "nil pointer"),
    "helm required": fault(chart('{{ required "give a host name" .Values.host }}'), "helm template .", "host name"),
    "helm no version": fault(chart("b", ""), "helm lint .", "version is required"),
    "helm dependency": fault(chart("b", "version: 0.1.0\ndependencies: [{name: cache, version: 1.0.0}]"), "helm template .", "missing in|dependenc"),
    "helm lints": passes(chart("b"), "helm lint ."),
    "deno test": fault(w("a_test.ts", "Deno.test('adds tax', () => { throw new Error('wrong total') })"), "deno test", "adds tax|wrong total"),
    "deno permission": fault(w("a_test.ts", "Deno.test('adds tax', () => { Deno.env.get('TAX') })"), "deno test", "env access"),
    "deno types": fault(w("a.ts", "export const n: number = 'one'"), "deno check a.ts", "TS2322|not assignable"),
    "deno module": fault(w("a.ts", "import './cart.ts'"), "deno run a.ts", "module not found"),
    "deno lint": fault(w("a.ts", "const a = 1"), "deno lint", "no-unused-vars|never used"),
    "deno passes": passes(w("a_test.ts", "Deno.test('reports an error', () => { console.error('error: retrying') })"), "deno test"),
    "deno lints": passes(w("a.ts", "export const a = 1"), "deno lint"),
    "actionlint needs": fault(workflow("needs: build\n    steps: [{run: make}]"), "actionlint", "does not exist|job-needs"),
    "actionlint property": fault(workflow("steps:\n    - run: echo ${{ matrix.os }}"), "actionlint", "not defined"),
    "actionlint no project": fault("", "actionlint", "no project"),
    "taplo duplicate": fault(w("a.toml", "a = 1\na = 2"), "taplo lint a.toml", "conflicting|duplicate"),
    "taplo format": fault(w("a.toml", "a=1"), "taplo fmt --check a.toml", "formatted"),
    "taplo passes": passes(w("a.toml", "a = 1"), "taplo lint a.toml"),
    "task unknown": fault(task("cmds: [echo built]"), "task ship", "does not exist"),
    "task no program": fault(task("cmds: [wirec generate]"), "task build", "wirec"),
    "task precondition": fault(task("preconditions: [{sh: test -f .env, msg: copy the sample settings first}]"), "task build", "sample settings"),
    "task script": fault(task("cmds: [sh ship.sh]") + w("ship.sh", "echo Packing\necho the changelog has no entry for this release\nexit 1"), "task build", "changelog"),
    "task passes": passes(task("cmds: [{cmd: rm out, ignore_error: true}, echo built]"), "task build"),
    "kustomize no file": fault(w("kustomization.yaml", "resources: [web.yaml]"), "kustomize build .", "no such file"),
    "kustomize field": fault(w("kustomization.yaml", "resorces: []"), "kustomize build .", "unknown field"),
    "kustomize warns": passes(w("kustomization.yaml", "commonLabels: {a: b}\nconfigMapGenerator: [{name: a, literals: [level=error]}]"), "kustomize build ."),
    "buf lint": fault(proto("message Cart { string itemName = 1; }"), "buf lint", "snake_case"),
    "buf type": fault(proto("message Cart { Item item = 1; }"), "buf build", "unknown type|cannot find"),
    "buf no template": fault(proto(""), "buf generate", "does not exist|no such file"),
    "protoc import": fault(proto('import "money.proto";'), "protoc -o out shop/v1/cart.proto", "not found"),
    "protoc number": fault(proto("message Cart { string a = 1; string b = 1; }"), "protoc -o out shop/v1/cart.proto", "already been used"),
    "protoc warns": passes(proto('import "b.proto";') + w("b.proto", 'syntax = "proto3";'), "protoc -o out shop/v1/cart.proto"),
    "lua module": fault(w("a.lua", "require 'cart'"), "lua5.4 a.lua", "not found"),
    "lua nil": fault(w("a.lua", "print('loading')\nlocal cart\nprint(cart.total)"), "lua5.4 a.lua", "nil value"),
    "lua syntax": fault(w("a.lua", "if true then"), "lua5.4 a.lua", "expected"),
    "lua passes": passes(w("a.lua", "print(pcall(error, 'invalid price'))\nprint('done')"), "lua5.4 a.lua"),
    "busted assertion": fault(spec("assert.are.equal(3, 4)"), "busted", "adds tax|to be equal"),
    "busted module": fault(spec("require 'socketry'"), "busted", "not found"),
    "busted passes": passes(spec("assert.has_error(function() error('a') end)"), "busted"),
    "luacheck global": fault(w("a.lua", "print(total)"), "luacheck a.lua", "undefined variable"),
    "luacheck passes": passes(w("errors.lua", "print(1)"), "luacheck errors.lua"),
    "mix assertion": fault(mix("assert 1 + 2 == 4"), "mix test", "adds tax|assertion"),
    "mix variable": fault(mix('System.fetch_env!("SHOP_DB_URL")'), "mix test", "SHOP_DB_URL"),
    "mix compile": fault(mix(code="def total, do: tax(1)"), "mix compile", "undefined function"),
    "mix version": fault(mix(more=', elixir: "~> 9.0"'), "mix compile", "supports only|Elixir v"),
    "mix no task": fault(mix(), "mix ecto.migrate", "could not be found"),
    "mix passes": passes(mix('assert_raise RuntimeError, fn -> raise "a" end', "def total(n), do: 1"), "mix test"),
    "bats assertion": fault(w("test/a.bats", '@test "adds tax" {\n [ 3 -eq 4 ]\n}\n@test "is empty" {\n true\n}'), "bats test", "adds tax"),
    "bats no program": fault(w("test/a.bats", '@test "adds tax" {\n shopctl total\n}'), "bats test", "not found"),
    "bats helper": fault(w("test/a.bats", 'load helper\n@test "adds tax" {\n true\n}'), "bats test", "does not exist|could not find"),
    "bats passes": passes(w("test/a.bats", '@test "fails with an error if the file is not found" {\n true\n}'), "bats test"),
    "tclsh package": fault(w("a.tcl", "package require shopdb"), "tclsh a.tcl", "find package"),
    "tclsh command": fault(w("a.tcl", "proc total {} { taxx 1 }\ntotal"), "tclsh a.tcl", "invalid command"),
    "meson dependency": fault(meson("dependency('libshop')"), "meson setup build", "libshop"),
    "meson version": fault(w("meson.build", "project('shop', meson_version: '>=9')"), "meson setup build", "requires"),
    "meson test": fault(w("meson.build", "project('shop')\ntest('adds_tax', find_program('false'))") + "meson setup build; ", "meson test -C build", "adds_tax"),
    "meson configures": passes(meson(f"dependency('libshop', required: false)\n{BUILT}"), "meson setup build"),
    "meson passes": passes(w("meson.build", "project('shop')\ntest('errors', find_program('true'))") + "meson setup build; ", "meson test -C build"),
    "ninja compile": fault(meson(BUILT, "int main(void) { return total; }") + "meson setup build; ", "ninja -C build", "undeclared"),
    "ninja link": fault(meson(BUILT, "int tax(void); int main(void) { return tax(); }") + "meson setup build; ", "ninja -C build", "undefined reference"),
    "ninja no input": fault(w("build.ninja", "rule cp\n  command = cp $in $out\nbuild b: cp a"), "ninja", "missing"),
    "ninja warns": passes(meson(BUILT, "int main(void) { int error; return 0; }") + "meson setup build; ", "ninja -C build"),
    "xmllint tag": fault(w("a.xml", "<a><b></a>"), "xmllint --noout a.xml", "mismatch"),
    "xmllint schema": fault(w("a.xml", "<a>b</a>") + w("a.xsd", '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a" type="int"/></schema>'), "xmllint --noout --schema a.xsd a.xml", "not a valid value"),
    "xmllint prints": passes(w("a.xml", '<suite errors="0" failures="0"><error/></suite>'), "xmllint --format a.xml"),
    "bison symbol": fault(w("a.y", "%%\nsum: term;"), "bison a.y", "not defined"),
    "bison warns": passes(w("a.y", "%%\ne: e '+' e | 'n';"), "bison a.y"),
    "Rscript package": fault(w("a.R", "library(shopr)"), "Rscript a.R", "no package called"),
    "Rscript object": fault(w("a.R", "total <- function(n) n + tax\nprint(total(1))"), "Rscript a.R", "not found"),
    "Rscript no file": fault(w("a.R", "read.csv('orders.csv')"), "Rscript a.R", "cannot open|no such file"),
    "Rscript stops": fault(w("a.R", "check <- function(orders, prices) stop('every order needs a price before the totals can be worked out')\ncheck(1, 2)"), "Rscript a.R", "needs a price"),
    "Rscript warns": passes(w("a.R", "as.integer('a')\nsummary(lm(dist ~ speed, cars))"), "Rscript a.R"),
    "junit assertion": fault(junit("@Test public void addsTax() { Assert.assertEquals(3, 4); }"), RUN_JUNIT, "addsTax|expected"),
    "junit set-up": fault(junit('@BeforeClass public static void up() { throw new IllegalStateException("Could not find a valid Docker environment"); } @Test public void addsTax() {}'), RUN_JUNIT, "Docker"),
    "junit no class": fault("", RUN_JUNIT, "could not find class|ClassNotFound"),
    "junit passes": passes(junit("@Test(expected = Error.class) public void addsTax() { throw new Error(); }"), RUN_JUNIT),
    "ant compile": fault(ant(JAVAC) + w("A.java", "class A { Cart c; }"), "ant build", "cannot find symbol"),
    "ant target": fault(ant(""), "ant ship", "does not exist"),
    "ant demands": fault(ant('<fail unless="sdk">Point the sdk property at your toolkit</fail>'), "ant build", "sdk property"),
    "ant passes": passes(ant(JAVAC) + w("A.java", "class A {}"), "ant build"),
    "ava assertion": fault(ava("test('adds tax', t => t.is(3, 4))"), "npm test", "adds tax"),
    "ava module": fault(ava("import 'left-pad'"), "npm test", "cannot find"),
    "ava no tests": fault(package(test="ava"), "npm test", "find any files"),
    "ava passes": passes(ava("test('throws an error', t => t.pass())"), "npm test"),
    "jasmine assertion": fault(jasmine("expect(3).toBe(4)"), "npm test", "adds tax|expected"),
    "jasmine no file": fault(jasmine("readFileSync('.env.test')", "import {readFileSync} from 'fs'"), "npm test", "ENOENT|no such file"),
    "jasmine passes": passes(jasmine("console.error('Error: retrying'); expect(3).toBe(3)"), "npm test"),
    "rollup import": fault(rollup("import './cart.js'"), "npm run build", "could not resolve"),
    "rollup export": fault(rollup("import {a} from './b.js'; console.log(a)"), "npm run build", "not exported"),
    "rollup warns": passes(rollup("import a from 'left-pad'; console.log(a)"), "npm run build"),
    "mkdocs theme": fault(site("theme: material"), "mkdocs build", "unrecognised theme"),
    "mkdocs plugin": fault(site("plugins: [macros]"), "mkdocs build", "not installed"),
    "mkdocs link": fault(site(page="[a](cart.md)"), "mkdocs build --strict", "link|not found"),
    "mkdocs warns": passes(site(page="[a](cart.md)"), "mkdocs build"),
    "behave assertion": fault(feature("assert 3 == 4, 'wrong total'"), "behave", "adds tax|wrong total"),
    "behave module": fault(feature("pass", "import selenium"), "behave", "no module named"),
    "behave passes": passes(feature("pass"), "behave"),
    "ansible variable": fault(play("debug: {msg: '{{ region }}'}"), PLAY, "undefined"),
    "ansible module": fault(play("shop.tools.deploy: {}"), PLAY, "resolve module"),
    "ansible role": fault(play("import_role: {name: web}"), PLAY, "not found"),
    "ansible ignores": passes(play("{fail: {msg: no cache}, ignore_errors: true}", "debug: {msg: done}"), PLAY),
    "gpg no key": fault(w("a.txt", "a"), "gpg --batch --no-autostart --sign a.txt", "secret key"),
    "patch hunk": fault(PATCH + w("a.txt", "three"), "patch -p1 -i a.diff", "hunk"),
    "patch no file": fault(PATCH, "patch --batch -p1 -i a.diff", "find file|no file to patch"),
    "patch applies": passes(PATCH + w("a.txt", "one"), "patch -p1 -i a.diff"),
}
# fmt: on
