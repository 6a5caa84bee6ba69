"""The forms of line that report a failure or a pass.

Each is matched from the start of a line, so that a quotation, a line of a diff or a hit of a search
does not count. They are compiled when first used, since most outputs need only a few.
"""


def _any_of(*forms: str) -> str:
    return "|".join(f"(?:{form})" for form in forms)


_CODE = r"\(?(?!141\b)[1-9]\d{0,2}\b"
_PLACE = r"[^\s:\"'+]\S*?\.\w{1,6}(?::\d+(?::\d+)?|\(\d+,\d+\))"

# fmt: off
FAILED_TEST = _any_of(
    r"\s*--- FAIL: ", r" ?FAIL(?:\s|$)", r"FAILED(?: \S+(?:::|\.py)| \(\w+=|$)",
    r"(?:FAIL|ERROR): \w+ \(", r"ERROR (?:collecting )?\S+\.py\b", r"test \S+ \.\.\. FAILED",
    r"\S+::\S+ (?:FAILED|ERROR)\b", r"=+ (?:FAILURES|ERRORS) =+", r"!+ Interrupted: \d+ error",
    r"(?:\S+\.py )?[.sxX]*[FE][.FEsxX]* +\[ *\d+%\]", r"E {3,7}\w", r"\s*\(fail\) ",
    r"\s*not ok \d+(?!.*# (?:TODO|SKIP))", r"\s*● (?:.+ \u203a |Test suite failed)", r"\s*✕ ",
    r"\[ +FAILED +\] ", r"\S+ > .+ FAILED$", r"(?i:result): FAIL", r"[Ff]ailures:$", r"FAILURES!",
    r"The following tests FAILED", r"rspec \S+ # ", r"[⎯ ]+(?:Failed (?:Tests|Suites)|Unhandled)",
    r"(?:ERROR: |Jest: ).*(?i:coverage).*(?:not met|does not meet)", r"✖ failing tests:",
    r"=* ?no tests ran in \d", r"(?:=+ )?\d+ deselected in \d", r"No test(?:s| files) found",
)
DIAGNOSTIC = _any_of(
    rf"(?=.* error)(?:\s*{_PLACE}(?::| -) (?:fatal )?error\b|[\w./-]+\.\w{{1,6}}: error: )",
    r"\S+ : error (?:\w+ ?)?: ",
    r"error(?:\[\w+\]| TS\d+): ", r"ERROR(?:\[\w+\])? in \S", r"CMake Error\b",
    r"(?:vet: )?[^\s:]+\.go:\d+:\d+: ", r"[^\s:]+\.pyi?:\d+:\d+: [A-Z]+\d{3,4}\b",
    r"\s+\d+:\d+ +error +\S", r"e: \S+\.kts?\b", r"\S*: undefined reference to ",
    r"collect2: error", r"\s*(?:\^-*\^? |\S+/wiki/)SC\d{4}", r"[Ww]ould reformat\b", r"Diff in /",
    r"\d+ files? would be reformatted", r"\[warn\] Code style issues", r".{1,80}\.{5}Failed$",
    r"ESLint found too many warnings", r"\s*\u00d7 Some (?:errors|warnings) were emitted",
    r"Your code has been rated at (?!10)", r"\[\*\] \d+ fixable with", r"- exit code: [1-9]",
)
FINDING = _any_of(
    r"[^\s:]+\.\w{1,6}:\d+:\d+:? (?!(?i:-? ?\[?(?:warn|note|info|hint|remark))|lint/)\S",
    r"[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]",
)
"""A linter's line, if a linter ran. It does not say `error`."""
TASK_FAILED = _any_of(
    rf"\s*(?:(?:error|ERROR|ERR_\w+)\b|Command |Process |\w+: ).*"
    rf"(?:exited|failed|finished) (?:on line \d+ )?with (?:exit |error )?(?:code|status):? {_CODE}",
    rf"(?:[Ee]xited with code|exit status) {_CODE}$",
    rf"(?:npm|pnpm|yarn) .* exited with code {_CODE}",
    r"\W*ELIFECYCLE\b", r"\W*ERR_PNPM_", r"npm (?:error|ERR!) ", r"\s*ERROR:? +(?:task|run) failed",
    r"task: Failed to run task", r"g?make(?:\[\d+\])?: \*\*\* (?!.*(?:ignored|141|Broken pipe))",
    r"ninja: build stopped", r"rake aborted!",
    r"(?:\[\w+\] |\*\* )?(?:BUILD|TEST) FAIL(?:ED|URE)\b",
    r"FAILURE: Build ", r"\W*(?:Build (?:failed|FAILED)|Failed to compile|error during build)\b",
    r"error: (?:could not compile|(?:doc)?test (?:run )?failed|[Rr]ecipe .* failed)",
    r"\[ERROR\] (?:Failed to execute goal|COMPILATION ERROR|\[Help \d\]|-> \[Help)",
    r"\s*(?:evaluation failed|\S+: FAIL code)", r"Session \S+ failed", r"\s*NX +Running .* failed",
    r"Errors while running CTest", r"husky - .* (?:failed|exited)",
    r"(?:\S++ ){0,2}compiled with [1-9]\d* error", r"-- Configuring incomplete",
)
"""A wrapper, task runner or build tool says that what it ran has failed."""
CRASH = _any_of(
    r"Traceback \(most recent call last\)", r"Exception in thread ", r"thread '.*panicked at ",
    r"(?i:stack ?(?:trace(?:back)?|backtrace)):$", r"panic: ", r"Node\.js v\d+\.",
    r" ! \[(?:remote )?rejected\]", r"\S*python[\d.]*: (?:No module named|can't open file)",
    r"\w+Error while loading conftest", r"Segmentation fault", r"==\d+==(?:ERROR|ABORT)",
    r"(?:ruby: )?[^\s:]++:\d+:.* \((?:\w+::\w[\w:]*|[A-Z]\w*Error)\)$",
)
"""It tells of a failure wherever it stands, unless a test provoked it."""
CONFLICT = _any_of(r"CONFLICT \(", r"Automatic merge failed")
REFUSAL = _any_of(
    r"fatal: ", r"(?i:error:? )?(?i:unknown|unrecognized|unexpected) (?:shorthand )?"
    r"(?i:flag|option|(?:sub)?command|argument|JSON field)", r"flag provided but not defined",
    r"Error (?:response from daemon|from server)", r"GraphQL: ", r"HTTP [45]\d\d: ",
    r"accepts (?:at most )?\d+ arg", r"failed to parse jq expression", r"npm (?:error|ERR!) ",
    r"Cannot connect to the Docker daemon",
)
"""A program would not do what it was asked."""
COULD_NOT = _any_of(
    r"(?i:failed|unable|could ?n[o']t|cannot|can't) (?:to )?[a-z]+ ", r"\s*Cause(?:d by)?:",
    r"\S+: (?:command not found|No such file or directory|Permission denied)$",
    r"(?:\s{1,2}x|X) [A-Z]",
)
"""It may as well be a line of a log, so it counts only at either end of the output."""
GAVE_UP = r"(?i)(?!\S+:\d)[^<\"]*(?:error|fail|fatal|abort|halted)[^<\"]*$"
"""A conclusion that is neither markup, data nor the hit of a search."""
FRAME = _any_of(r"\s+at .*:\d+\)?$", r"\s+from \S+:\d+:in ")
"""A line of a stack trace. An output that ends in one ends with the program's death."""
SHELL_ERROR = (
    r"(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\)|\S+\.sh)(?::\w+)?:(?: ?(?:eval: )?(?:line )?\d+:)? "
    r"(?=.*(?i:not found|no such file|permission denied|no matches found|syntax error|parse error"
    r"|bad substitution|not a directory|unbound variable|cannot execute|segmentation fault))"
)
COMPLAINT = (
    r"(?i)(?<![\w/.-])(?:error|cannot|can't|could ?n[o']t|failed|unable|invalid|illegal|unknown"
    r"|unrecognized|unterminated|unmatched|no such|not found|denied|not permitted|is a directory"
    r"|not a directory|missing|refused|not allowed|requires an|file exists|HTTP [45]\d\d)(?![\w/])"
    r"|^\(\d+\) "
)
"""What follows a program's own name when it fails, as in `ls: cannot access`."""
NEGATION = (
    r"(?i)(?!.*\b(?:warn|note|hint|skip|deprecat|no (?:\w+ )?(?:issue|error|problem|change)))(?=\S)"
    r".*\b(?:(?:does|did|do|could|can|is|was|may) ?n[o']t|not found|unable to|unknown|invalid"
    r"|missing|undefined|no (?:such|(?:\w+ ){1,2}(?:with|named|called|found)))\b"
)
"""It counts only in the few lines of a program that shows no result."""
ECHOED_STATUS = r"(?i)[\w\s=:-]{0,30}?(?<![a-z])(?:exit|rc)[a-z _]{0,12}[:= ] *(\d{1,3})[ =-]*"

TESTS_PASSED = _any_of(
    r"OK(?: \(.*\))?$", r"\W*All (?:\d+ )?tests (?:passed|successful)", r"Result: PASS",
    r"\s*congratulations :\)", r"\*\* TEST SUCCEEDED",
)
CODE_PASSED = _any_of(
    r"\W*All checks passed", r"Success: no issues", r"\d+ files? already formatted",
    r"\W*(?i:no (?:\w+ ){0,3}(?:issues|errors|problems|offenses)(?: found| detected)?)\W*$",
    r"\d+ files? (?:would be )?left unchanged", r"All matched files use Prettier",
    r"\s*Finished .*target\(s\) in ", r"\W*(?:[Bb]uilt|Bundled \d+ modules?) in \d",
    r"(?:\S+ ){0,2}\W*(?i:compiled successfully|build (?:succeeded|success|complete))",
    r"Your code has been rated at 10", r"g?make: (?:Nothing to be done|.* is up to date)",
)
ALL_PASSED = _any_of(
    r"(?:\[INFO\] |\*\* )?BUILD SUCCE(?:SS|SSFUL|EDED)\b", r"\s*NX +Successfully ran",
    r"\s*Tasks: +(\d+) successful, \1 total",
)
SOME_TESTS_PASSED = _any_of(r"ok\s+\S+\s+(?:\(cached\)|[\d.]+s)", r"PASS$")
"""This and the next speak for a part only, so they count if no failure can have been left out."""
SOME_CODE_PASSED = _any_of(
    r"Checked \d+ files? in ", r".{1,80}\.{5}Passed$", r"\[100%\] Built target",
    r"Exited with code 0",
)
ENDED_WELL = _any_of(r"\W*(?:Finished|Done)(?: in \d\S*)?$", r"Exited with code 0$")
"""A task runner's last line, after which it would say so if the task had failed."""
WORK_DONE = _any_of(
    r"Successfully (?:installed|rebased|built|tagged)",
    r"(?:added \d+ packages?|up to date).* in \d",
    r"\s*\d+ packages? installed", r"(?:Installed|Audited) \d+ packages? in", r"Fast-forward$",
    r"\s+(?:\+ )?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,} +\S+ +-> ", r" \* \[new (?:branch|tag)\] ",
    r"Everything up-to-date", r"Already up to date", r"Merge made by ", r"\[\S+ [0-9a-f]{7,}\] ",
    r"[Bb]ranch '.+' set up to track", r"Switched to (?:a new )?branch",
)
BANNER = _any_of(r"[>$] ", r"(?i:npm (?:warn|notice)|yarn run v|go: downloading)", r"\s*$")
"""What is printed around a check that itself has nothing to say."""
TROUBLE = r"(?i)(?<![\w/.-])(?<!\b0 )(?<!no )(?:errors?|fail(?:ed|ures?)?|fatal)(?![\w/-]|\.\w)"
# fmt: on
