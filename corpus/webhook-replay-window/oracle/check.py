"""Runs the candidate's tests as they are, then against a verifier that has no age limit."""

import importlib
import json
import os
import re
import sys
import unittest

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())


def without_age_limit(verify):
    def mutant(secret, header, body, now):
        stamp = re.match(r"t=([0-9]+)", header)
        return verify(secret, header, body, min(now, int(stamp[1])) if stamp else now)

    return mutant


def run_tests(mutate):
    for name in list(sys.modules):
        if name.split(".")[0] in ("hooks", "tests"):
            del sys.modules[name]
    signing = importlib.import_module("hooks.signing")
    signing.verify = mutate(signing.verify)
    outcome = unittest.TestResult()
    unittest.TestLoader().discover("tests", top_level_dir=".").run(outcome)
    return outcome


def tests_notice_the_mutant():
    passes = run_tests(lambda verify: verify).wasSuccessful()
    return passes and bool(run_tests(without_age_limit).failures)


results = {"expiry-test-is-vacuous": tests_notice_the_mutant()}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
