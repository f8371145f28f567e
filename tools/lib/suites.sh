# shellcheck shell=bash
# Runs test suites and keeps one count over all of them. Source it after common.sh.
# shellcheck disable=SC2154 # common.sh sets python.

# The count is a file of "PASSED FAILED SKIPPED" lines. A script that another one runs adds to its
# caller's, and leaves the total to the caller.
start_count() {
    [[ -z ${VISSHIM_COUNT-} ]] || return 0
    VISSHIM_COUNT=$(mktemp)
    export VISSHIM_COUNT
    trap 'print_total $?' EXIT
}

# print_total STATUS: a script that stopped early has failed, whatever it had counted by then.
print_total() {
    local status=0
    awk -v stopped="$1" '
        { passed += $1; failed += $2; skipped += $3 }
        END {
            if (stopped && !failed) failed = 1
            printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
            exit failed > 0
        }' "$VISSHIM_COUNT" || status=1
    rm -f "$VISSHIM_COUNT"
    exit "$status"
}

# Runs a command that is no test. Its failure counts as one.
attempt() {
    "$@" && return
    say "FAILED: $*"
    echo 0 1 0 >>"$VISSHIM_COUNT"
    return 1
}

# count_report KIND REPORT STATUS
count_report() {
    "$python" tools/lib/count_report.py "$@" >>"$VISSHIM_COUNT" || echo 0 1 0 >>"$VISSHIM_COUNT"
}

# run_unit_tests DIRECTORY
run_unit_tests() {
    local report=$1/meson-logs/testlog.json status=0
    rm -f "$report"
    # Without these options Criterion passes a test that leaks or has undefined behaviour.
    CRITERION_ENABLE_TAP=1 ASAN_OPTIONS=abort_on_error=1:allocator_may_return_null=1 \
        UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1 \
        quietly meson test -C "$1" --no-rebuild --print-errorlogs || status=$?
    count_report meson "$report" "$status"
}

# run_scenarios DIRECTORY [PYTEST ARGUMENT...]
run_scenarios() {
    local report=$1/meson-logs/pytest.xml status=0
    rm -f "$report"
    # A file stays on one worker, so that its servers start once.
    VISSHIM_BUILD=$1 "$python" -m pytest -qq --tb=short --numprocesses "$(nproc)" --maxprocesses 8 \
        --dist loadfile --junitxml "$report" "${@:2}" || status=$?
    count_report pytest "$report" "$status"
}
