"""Commands as agents write them, on small projects, behind task runners and in chains."""

# ruff: noqa: E501
import json
from shlex import quote
from typing import NamedTuple


class Job(NamedTuple):
    setup: str
    """Runs first in bash, with the helpers of `bench.failure_corpus`. Its output is not kept."""
    command: str
    fails: bool = True
    words: tuple[str, ...] = ()
    """A headline names the cause if it has any of these, in either case."""


def w(path: str, text: str) -> str:
    return f"w {path} {quote(text)}; "


def package(**scripts: str) -> str:
    return w("package.json", json.dumps({"name": "shop", "type": "module", "scripts": scripts}))


def project(more: str = "") -> str:
    return w("pyproject.toml", f"[project]\nname = 'shop'\nversion = '1'\n{more}")


def django(models: str = "", urls: str = "urlpatterns = []", apps: str = "'cart'") -> str:
    database = "{'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}"
    settings = f"SECRET_KEY = 'x'\nINSTALLED_APPS = [{apps}]\nROOT_URLCONF = 'urls'\nDATABASES = {database}"
    manage = "import os\nfrom django.core import management\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nmanagement.execute_from_command_line()"
    return w("settings.py", settings) + w("manage.py", manage) + w("urls.py", urls) + w("cart/__init__.py", "") + w("cart/models.py", f"from django.db import models\n{models}")  # fmt: skip


def revision(name: str, after: str | None, body: str = "pass") -> str:
    text = f"from alembic import op\nrevision = {name!r}\ndown_revision = {after!r}\ndef upgrade(): {body}"
    return w(f"db/versions/{name}.py", text)


def hook(entry: str) -> str:
    config = f"repos:\n- repo: local\n  hooks:\n  - {{id: check, name: check, entry: {entry}, language: system, types: [python]}}"
    return "repo; " + w(".pre-commit-config.yaml", config) + "git add .; "


def tox(command: str) -> str:
    return w("tox.ini", f"[testenv]\nskip_install = true\nallowlist_externals = *\ncommands = {command}")  # fmt: skip


def workspace(task: str, script: str) -> str:
    root = json.dumps({"name": "root", "packageManager": "pnpm@9.15.9"})
    member = json.dumps({"name": "@shop/web", "scripts": {task: script}})
    return w("package.json", root) + w("pnpm-workspace.yaml", "packages: [web]") + w("web/package.json", member) + w("turbo.json", json.dumps({"tasks": {task: {}}})) + "pnpm install --offline; "  # fmt: skip


def crate(code: str) -> str:
    return f"crate {quote(code)}; "


def cmake(lines: str) -> str:
    return w("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(shop C)\n{lines}")


ALEMBIC = "alembic init db; sed -i 's|^sqlalchemy.url.*|sqlalchemy.url = sqlite:///a.db|' alembic.ini; "  # fmt: skip
BAD_TEST = w("tests/test_cart.py", "def test_total():\n    assert sum([1, 2]) == 4")
GOOD_TEST = w("tests/test_cart.py", "def test_total():\n    assert sum([1, 2]) == 3")
BAD_TYPES = w("cart.py", "def total(n: int) -> str:\n    return n")
BAD_TS = w("src/a.ts", "export const n: number = 'one'") + w("tsconfig.json", '{"compilerOptions": {"types": [], "lib": ["es5"]}}')  # fmt: skip
ESLINT = w("eslint.config.js", "export default [{rules: {'no-undef': 'error', 'no-unused-vars': 'warn'}}]")  # fmt: skip
PAGE = w("index.html", "<script type=module src=/src/main.js></script>")
TWO_BRANCHES = "repo; w a.py 1; git add .; git commit -qm a; git checkout -qb topic; w a.py 2; git commit -qam b; git checkout -q main; w a.py 3; git commit -qam c; "
TABLE = "sqlite3 shop.db 'create table orders(id primary key, total not null)'"
MINITEST = "require 'minitest/autorun'\nclass CartTest < Minitest::Test\n  def test_total = %s\nend"

# fmt: off
JOBS = {
    "uv unsatisfiable": Job(project("dependencies = ['flaskx>=9']"), "uv sync"),
    "uv python version": Job(project("requires-python = '>=3.99'"), "uv run pytest -q"),
    "uv stale lock": Job(project() + "uv lock; sed -i s/shop/store/ pyproject.toml", "uv sync --locked"),
    "uv bad toml": Job(project("dependencies = ['a' 'b']"), "uv lock"),
    "uv no group": Job(project(), "uv sync --group docs"),
    "uv no venv": Job("", "uv pip install -r requirements.txt"),
    "uv run script": Job(project() + w("seed.py", "import os\nprint('seeding')\nos.environ['DATABASE_URL']"), "uv run python seed.py"),
    "pytest circular": Job(w("a.py", "from b import y\nx = 1") + w("b.py", "from a import x\ny = 1") + w("test_a.py", "import a"), "python -m pytest -q"),
    "pytest same name": Job(w("a/test_x.py", "def test_a(): pass") + w("b/test_x.py", "def test_b(): pass"), "pytest"),
    "pytest parametrize": Job(w("test_a.py", "import pytest\n@pytest.mark.parametrize('a,b', [(1,)])\ndef test_a(a, b): pass"), "pytest -x -q"),
    "pytest conftest": Job(GOOD_TEST + w("tests/conftest.py", "from shop.db import engine"), "pytest tests/"),
    "pytest no plugin": Job(GOOD_TEST, "pytest --cov=shop -n auto"),
    "pytest no fixture": Job(w("test_a.py", "def test_save(client): pass"), "pytest -q --tb=short"),
    "pytest async": Job(w("test_a.py", "async def test_fetch(): pass"), "python -m pytest -v"),
    "pytest no node": Job(GOOD_TEST, "pytest tests/test_cart.py::test_sum -v"),
    "pytest min version": Job(GOOD_TEST + w("pytest.ini", "[pytest]\nrequired_plugins = pytest-django"), "pytest"),
    "coverage under": Job(w("a.py", "def f():\n    a = 1\n    return a") + "coverage run a.py", "coverage report --fail-under=90"),
    "doctest": Job(w("cart.py", "def total():\n    '''\n    >>> total()\n    2\n    '''\n    return 1"), "python -m doctest cart.py"),
    "mypy duplicate": Job(w("a/util.py", "") + w("b/util.py", ""), "mypy a b"),
    "ruff then mypy": Job(BAD_TYPES, "ruff check . && mypy cart.py"),
    "pyright import": Job(w("cart.py", "import flaskx"), "pyright"),
    "pyright types": Job(BAD_TYPES, "npx pyright cart.py"),
    "ruff format": Job(w("cart.py", "a=1"), "ruff format --check . && ruff check ."),
    "ruff bad key": Job(project("[tool.ruff]\nline_length = 9") + w("a.py", ""), "ruff check ."),
    "ruff syntax": Job(w("cart.py", "def f(:\n    pass"), "ruff check --fix ."),
    "black parse": Job(w("cart.py", "def f(:\n    pass"), "black ."),
    "pylint": Job(w("cart.py", "import os"), "pylint cart.py"),
    "flake8": Job(w("cart.py", "import os\nx=1"), "python -m flake8 ."),
    "yamllint": Job(w("ci.yml", "---\na: 1\na: 2"), "yamllint ."),
    "sqlfluff": Job(w("a.sql", "SELECT a,b from t"), "sqlfluff lint --dialect postgres a.sql"),
    "tox test": Job(BAD_TEST + tox("pytest -q"), "tox -e py"),
    "tox no program": Job(tox("sphinx-build docs out"), "tox"),
    "tox no environment": Job(tox("true"), "tox -e lint"),
    "nox types": Job(BAD_TYPES + w("noxfile.py", "import nox\n@nox.session(python=False)\ndef types(s): s.run('mypy', 'cart.py')"), "nox -s types"),
    "nox no session": Job(w("noxfile.py", "import nox\n@nox.session(python=False)\ndef types(s): pass"), "nox -s tests"),
    "poe sequence": Job(BAD_TEST + project("[tool.poe]\nexecutor = 'simple'\n[tool.poe.tasks]\nlint = 'ruff check .'\ntest = 'pytest -q'\ncheck = ['lint', 'test']"), "poe check"),
    "invoke no task": Job(w("tasks.py", ""), "invoke deploy"),
    "pre-commit types": Job(BAD_TYPES + hook("mypy"), "pre-commit run --all-files"),
    "pre-commit rewrites": Job(w("cart.py", "a=1") + hook("black") + "pre-commit install", "git commit -m 'Add cart'"),
    "pre-commit no program": Job(BAD_TYPES + hook("isortx"), "pre-commit run -a"),
    "pre-commit config": Job("repo; " + w(".pre-commit-config.yaml", "repos:\n- repo: local") + "git add .", "pre-commit run -a"),
    "django check": Job(django("class Item(models.Model):\n    price = models.DecimalField()"), "python manage.py check"),
    "django no app": Job(django(apps="'cart', 'rest_frameworkx'"), "python manage.py migrate"),
    "django migrations": Job(django("class Item(models.Model): pass"), "python manage.py makemigrations cart --check --dry-run"),
    "django no table": Job(django("class Item(models.Model): pass"), "python manage.py shell -c 'from cart.models import Item; Item.objects.count()'"),
    "django test": Job(django() + w("cart/tests.py", "from django.test import TestCase\nfrom django.urls import reverse\nclass T(TestCase):\n    def test_page(self): reverse('cart')"), "python manage.py test"),
    "django command": Job(django(), "python manage.py seed"),
    "django settings": Job("", "django-admin migrate"),
    "alembic heads": Job(ALEMBIC + revision("a1", None) + revision("b2", "a1") + revision("c3", "a1"), "alembic upgrade head"),
    "alembic sql": Job(ALEMBIC + revision("a1", None, "op.execute('alter table orders add x')"), "alembic upgrade head"),
    "alembic behind": Job(ALEMBIC + revision("a1", None), "alembic revision --autogenerate -m 'add orders'"),
    "alembic no config": Job("", "alembic current"),
    "pydantic": Job(w("app.py", "import pydantic\nclass Settings(pydantic.BaseModel):\n    port: int\nSettings()"), "python app.py"),
    "json tool": Job(w("a.json", '{"a": 1,}'), "python -m json.tool a.json"),
    "cargo borrow": Job(crate("fn main() { let a = vec![1]; let b = a; println!(\"{a:?}{b:?}\"); }"), "cargo check --all-targets"),
    "cargo clippy": Job(crate("fn main() { let a = vec![1]; if a.len() == 0 { return; } }"), "cargo clippy -- -D warnings"),
    "cargo doctest": Job(crate("fn main() {}") + w("src/lib.rs", "/// ```\n/// assert_eq!(shop::one(), 2);\n/// ```\npub fn one() -> u8 { 1 }"), "cargo test --doc"),
    "cargo package": Job(crate("fn main() {}"), "cargo test -p shop-core"),
    "cargo two binaries": Job(crate("fn main() {}") + w("src/bin/seed.rs", "fn main() {}"), "cargo run"),
    "cargo build script": Job(crate("fn main() {}") + w("build.rs", "fn main() { panic!(\"protoc is not installed\") }"), "cargo build --release"),
    "cargo linker": Job(crate("#[link(name = \"pqx\")] extern \"C\" { fn f(); }\nfn main() { unsafe { f() } }"), "cargo build"),
    "cargo main error": Job(crate("fn main() -> Result<(), std::num::ParseIntError> { \"x\".parse::<u8>().map(drop) }"), "cargo run -q"),
    "cargo path": Job(crate("fn main() {}") + "printf '[dependencies]\\ncore2 = {path = \"../core2\"}' >> Cargo.toml", "cargo build"),
    "java null": Job(w("App.java", "class App { static String s; public static void main(String[] a) { s.length(); } }"), "javac App.java && java App"),
    "javac release": Job(w("App.java", "class App {}"), "javac --release 99 App.java"),
    "java no manifest": Job(w("a.txt", "") + "jar cf app.jar a.txt", "java -jar app.jar"),
    "mvn no pom": Job("", "mvn -o -q test"),
    "mvn offline": Job(w("pom.xml", "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>shop</artifactId><version>1</version></project>"), "mvn -o -B compile"),
    "mvn bad pom": Job(w("pom.xml", "<project><modelVersion>4.0.0</modelVersion><artifactId>shop</artifactId><version>1</version></project>"), "mvn -o -B verify"),
    "ruby nil": Job(w("app.rb", "def total(cart) = cart.sum\ntotal(nil)"), "ruby app.rb"),
    "ruby syntax": Job(w("app.rb", "def total\n  if true\nend"), "ruby -c app.rb"),
    "ruby require": Job(w("app.rb", "require 'sinatrax'"), "ruby app.rb"),
    "rake test": Job(w("test/cart_test.rb", MINITEST % "assert_equal(1, 2)") + w("Rakefile", "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*.rb' }"), "rake test"),
    "rake no task": Job(w("Rakefile", ""), "rake db:migrate"),
    "rake raises": Job(w("Rakefile", "task(:seed) { ENV.fetch('DATABASE_URL') }"), "rake seed"),
    "bundle no gem": Job(w("Gemfile", "gem 'railsx'"), "bundle exec rake test"),
    "php parse": Job(w("a.php", "<?php echo 1 echo 2;"), "php -l a.php"),
    "php class": Job(w("a.php", "<?php new App\\Cart();"), "php a.php"),
    "php autoload": Job(w("a.php", "<?php require 'vendor/autoload.php';"), "php a.php"),
    "php artisan": Job("", "php artisan migrate"),
    "php type": Job(w("a.php", "<?php function total(int $n) {} total('x');"), "php a.php"),
    "vitest snapshot": Job(package(test="vitest run --globals") + w("a.test.js", "it('renders', () => expect('a').toMatchInlineSnapshot(`\"b\"`))"), "pnpm test"),
    "vitest no suite": Job(package() + w("a.test.js", ""), "npx vitest run"),
    "vitest globals": Job(package(test="vitest run") + w("a.test.js", "describe('a', () => {})"), "npm test"),
    "vitest rejection": Job(package() + w("a.test.js", "it('saves', async () => { Promise.reject(new Error('pool is closed')); await new Promise(r => setTimeout(r, 20)) })"), "npx vitest run --globals"),
    "mocha hook": Job(package(test="mocha") + w("test/a.js", "before(() => { throw new Error('no database') }); it('adds', () => {})"), "npm test"),
    "eslint warnings": Job(package(lint="eslint . --max-warnings 0") + ESLINT + w("a.js", "const a = 1"), "pnpm lint"),
    "eslint plugin": Job(package() + w("eslint.config.js", "export default [{rules: {'react/jsx-key': 2}}]"), "npx eslint ."),
    "eslint pattern": Job(package() + ESLINT, "npx eslint src/"),
    "prettier check": Job(package(format="prettier --check src") + w("src/a.js", "let a=1"), "npm run format"),
    "prettier syntax": Job(w("a.ts", "const a = {;"), "npx prettier --write a.ts"),
    "stylelint": Job(w(".stylelintrc.json", '{"rules": {"block-no-empty": true}}') + w("a.css", "a {}"), "npx stylelint a.css"),
    "markdownlint": Job(w("README.md", "# Shop\n### Use"), "npx markdownlint-cli2 README.md"),
    "vite import": Job(package(build="vite build") + PAGE + w("src/main.js", "import './cart.js'"), "npm run build"),
    "vite export": Job(package(build="vite build") + PAGE + w("src/main.js", "import {total} from './cart.js'; total()") + w("src/cart.js", "export const sum = 1"), "pnpm build"),
    "tsc then vite": Job(package(build="tsc --noEmit && vite build") + BAD_TS, "pnpm run build"),
    "webpack": Job(w("src/index.js", "import 'lodashx'"), "npx webpack --mode development"),
    "esbuild": Job(w("a.js", "import 'reactx'"), "npx esbuild a.js --bundle"),
    "sass": Job(w("a.scss", "a { color: $brand }"), "npx sass a.scss"),
    "tsx": Job(w("seed.ts", "const a = await 1; export {}"), "npx tsx seed.ts"),
    "run-s": Job(package(lint="eslint .", check="run-s lint") + ESLINT + w("a.js", "total()"), "npm run check"),
    "pnpm no script": Job(package(test="true"), "pnpm typecheck"),
    "pnpm frozen": Job(w("package.json", '{"dependencies": {"zod": "3"}}'), "pnpm install --offline --frozen-lockfile"),
    "pnpm root": Job(workspace("test", "true"), "pnpm add --offline zod"),
    "pnpm recursive": Job(workspace("build", "node build.js") + w("web/build.js", "console.error('API_URL is not set'); process.exit(1)"), "pnpm -r build"),
    "turbo types": Job(workspace("typecheck", "tsc --noEmit") + "cd web; " + BAD_TS + "cd ..", "turbo run typecheck"),
    "turbo no task": Job(workspace("build", "true"), "turbo run lint"),
    "make script": Job(w("Makefile", "deploy:\n\t@echo Deploying\n\t@sh deploy.sh") + w("deploy.sh", ': "${STAGE:?set STAGE first}"'), "make deploy"),
    "make test": Job(BAD_TEST + w("Makefile", "check:\n\truff check .\n\tpytest -q"), "make check"),
    "cmake no source": Job(cmake("add_executable(shop main.c)"), "cmake -S . -B build"),
    "cmake link": Job(cmake("add_executable(shop main.c)") + w("main.c", "int total(void); int main() { return total(); }"), "cmake -G Ninja -B build && cmake --build build"),
    "cmake package": Job(cmake("find_package(Protobuf REQUIRED)"), "cmake -B build"),
    "sanitizer": Job(w("a.c", "#include <stdlib.h>\nint main() { int *a = malloc(4); free(a); return *a; }"), "gcc -g -fsanitize=address a.c && ./a.out"),
    "c assert": Job(w("a.c", "#include <assert.h>\nint main() { assert(1 == 2); }") + w("Makefile", "test: a\n\t./a"), "make test"),
    "just test": Job(BAD_TEST + w("justfile", "test:\n    pytest -q"), "just test"),
    "just no recipe": Job(w("justfile", "test:\n    true"), "just lint"),
    "just argument": Job(w("justfile", "release version:\n    true"), "just release"),
    "just shellcheck": Job(w("justfile", "lint:\n    shellcheck a.sh") + w("a.sh", "#!/bin/sh\ncd $1"), "just lint"),
    "git cherry-pick": Job(TWO_BRANCHES, "git cherry-pick topic"),
    "git fast-forward": Job(TWO_BRANCHES, "git merge --ff-only topic"),
    "git worktree": Job(TWO_BRANCHES, "git worktree add ../other main"),
    "git push behind": Job(TWO_BRANCHES + "git clone -q --bare . ../origin; git remote add origin ../origin; git commit -q --amend -m d", "git push origin main"),
    "git message hook": Job("repo; " + w(".git/hooks/commit-msg", "#!/bin/sh\necho 'subject may not be empty'; exit 1") + "chmod +x .git/hooks/*; w a 1", "git add -A && git commit -m wip"),
    "git show": Job("repo", "git show HEAD:src/cart.py"),
    "git whitespace": Job("repo; w a 1; git add a; w a '2 '", "git diff --check"),
    "gh no login": Job("repo", "gh pr list"),
    "gh field": Job("repo", "GH_ENTERPRISE_TOKEN=x gh pr view 1 --json checks"),
    "gh no remote": Job("repo", "GH_ENTERPRISE_TOKEN=x gh pr create --fill"),
    "jq iterate": Job(w("a.json", "{}"), "jq -r '.items[].name' a.json"),
    "jq function": Job(w("a.json", "{}"), "jq 'sum(.a)' a.json"),
    "psql refused": Job("", "psql -h 127.0.0.1 -p $CLOSED -c 'select 1'"),
    "sqlite column": Job(TABLE, "sqlite3 shop.db 'select price from orders'"),
    "sqlite constraint": Job(TABLE + "; w seed.sql 'insert into orders values (1, null);'", "sqlite3 shop.db < seed.sql"),
    "curl refused": Job("", "curl -f http://127.0.0.1:$CLOSED/health"),
    "unzip": Job(w("a.zip", "<html>"), "unzip a.zip"),
    "openssl": Job(w("a.pem", "x"), "openssl x509 -in a.pem -noout -text"),
    "checksum": Job("w a 1; sha256sum a > sums; w a 2", "sha256sum -c sums"),
    "script of checks": Job(w("check.sh", "echo '== schema'; echo ok; echo '== links'; echo 'docs/a.md: broken link to b.md'; echo '1 check failed'; exit 1"), "bash check.sh"),

    "uv passes": Job(project(), "uv sync", False),
    "pytest logs errors": Job(w("test_a.py", "import logging\ndef test_retry(): logging.exception('Error: could not connect')"), "pytest -o log_cli=true", False),
    "pytest warns": Job(w("test_a.py", "import warnings\ndef test_a(): warnings.warn('cannot find the cache')"), "pytest -q", False),
    "pyright passes": Job(w("a.py", ""), "pyright", False),
    "ruff fixes": Job(w("a.py", "import os"), "ruff check --fix . && ruff format .", False),
    "black rewrites": Job(w("a.py", "a=1"), "black .", False),
    "yamllint warns": Job(w("a.yml", "a: 1"), "yamllint .", False),
    "tox passes": Job(GOOD_TEST + tox("pytest -q"), "tox -e py", False),
    "nox passes": Job(w("noxfile.py", "import nox\n@nox.session(python=False)\ndef tests(s): s.run('true')"), "nox -s tests", False),
    "pre-commit passes": Job(w("a.py", "a = 1") + hook("black"), "pre-commit run -a", False),
    "django warns": Job(django(urls="from django.urls import path\nurlpatterns = [path('/a', print)]"), "python manage.py check", False),
    "django migrates": Job(django(apps="'django.contrib.contenttypes'"), "python manage.py migrate", False),
    "alembic passes": Job(ALEMBIC + revision("a1", None), "alembic upgrade head", False),
    "cargo warns": Job(crate("fn main() { let error = 1; }"), "cargo clippy", False),
    "cargo should panic": Job(crate("fn main() {}\n#[test] #[should_panic] fn refuses() { panic!(\"invalid\") }"), "cargo test -- --nocapture", False),
    "javac notes": Job(w("A.java", "class A { void f() { new java.util.ArrayList().add(1); } }"), "javac -Xlint A.java", False),
    "minitest passes": Job(w("a.rb", MINITEST % "assert(true)"), "ruby a.rb", False),
    "php warns": Job(w("a.php", "<?php echo $total; echo 'done';"), "php a.php", False),
    "php lints": Job(w("a.php", "<?php echo 1;"), "php -l a.php", False),
    "vitest logs errors": Job(package(test="vitest run --globals") + w("a.test.js", "it('retries', () => console.error(new Error('fetch failed')))"), "pnpm test", False),
    "eslint warns": Job(package(lint="eslint .") + ESLINT + w("a.js", "const a = 1"), "pnpm lint", False),
    "vite warns": Job(package(build="vite build") + PAGE + w("src/main.js", "import './a.css'") + w("src/a.css", "a { background: url(/b.png) }"), "npm run build", False),
    "webpack warns": Job(w("src/index.js", "console.log(1)"), "npx webpack", False),
    "sass warns": Job(w("a.scss", "a { width: (4px/2) }"), "npx sass a.scss", False),
    "turbo passes": Job(workspace("build", "echo built"), "turbo run build", False),
    "cmake optional": Job(cmake("find_package(Protobuf)"), "cmake -B build", False),
    "make ignores": Job(w("Makefile", "clean:\n\t-rm out\n\t@echo cleaned"), "make clean", False),
    "just passes": Job(GOOD_TEST + w("justfile", "test:\n    pytest -q"), "just test", False),
    "git log quotes": Job("repo; git commit -q --allow-empty -m 'Fix the import' -m 'ImportError: cannot import name total'", "git log", False),
    "jq shows errors": Job(w("a.json", '{"error": "Error: not found"}'), "jq -r .error a.json", False),
}
# fmt: on
