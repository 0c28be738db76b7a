"""Compares the profiled runs of a suite with its bare runs.

A run is compared as an observation: a dictionary in which the first word of a key is its kind.

    status              the exit status, or "timeout"
    test STREAM ID      the outcomes of a test
    line STREAM TEXT    the number of occurrences of an output line
    file PATH           the mode of a file below the working directory, and the target of a link
    size PATH           the size of a regular file
    digest NAME         the hash of a file's contents, or of a whole stream
"""

import json
import re
from collections import Counter
from pathlib import Path

from sandbox import PROFILED_MODES, SANDBOX_VARIABLES, compute_digest, find_missing_modules, run_suite
from suites import SUCCESSFUL_OUTCOMES

MAX_BARE_RUNS = 3


def make_observation(suite, result):
    """Converts a `result` of run_suite to an observation, without the suite's variable patterns."""
    observation = {"status": result["status"]}
    for name, raw_text in result["streams"].items():
        text = suite.normalize(raw_text)
        observation |= {f"line {name} {line}": count for line, count in Counter(text.split("\n")).items()}
        observation[f"digest {name}"] = compute_digest(text.encode())
        for match in re.finditer(suite.outcome_pattern, text, re.MULTILINE):
            observation.setdefault(f"test {name} {match['id']}", []).append(match["outcome"])
    # Several paths can have the same normalised name.
    for path, (description, digest) in sorted(result["files"].items(), key=lambda item: tuple(item[1])):
        mode, _, size = description.partition(" ")
        values = (
            {"file": mode, "size": size, "digest": digest}
            if digest
            else {"file": suite.normalize(description)}
        )
        for kind, value in values.items():
            observation.setdefault(f"{kind} {suite.normalize(path)}", []).append(value)
    return observation


def get_outcomes(observation):
    return [
        outcome for key, outcomes in observation.items() if key.startswith("test ") for outcome in outcomes
    ]


def count_successes(observation):
    return sum(outcome in SUCCESSFUL_OUTCOMES for outcome in get_outcomes(observation))


class Comparison:
    """Runs a suite in subdirectories of the current directory. `cache_directory` keeps the bare results."""

    def __init__(self, suite, environment, cache_directory):
        self.suite, self.environment = suite, environment
        key = compute_digest(repr((environment, SANDBOX_VARIABLES, suite.script)).encode())
        self.cache_path = cache_directory / f"bare-{key}.json"
        self.bare_results = json.loads(self.cache_path.read_text()) if self.cache_path.exists() else []
        self.bare_observations = [make_observation(suite, result) for result in self.bare_results]
        if not self.bare_results:
            self.add_bare_run()

    def add_bare_run(self):
        directory = Path(f"bare-{len(self.bare_results)}").resolve()
        result = run_suite(self.suite, self.environment, "bare", directory)
        observation = make_observation(self.suite, result)
        success_count, test_count = count_successes(observation), len(get_outcomes(observation))
        assert result["status"] != "timeout", f"{directory}: the bare run timed out"
        assert 2 * success_count > test_count, (
            f"{directory}: {success_count} of {test_count} tests succeed bare, expected more than half"
        )
        self.bare_results.append(result)
        self.bare_observations.append(observation)
        self.cache_path.write_text(json.dumps(self.bare_results))

    def find_variable_keys(self):
        """Returns the keys whose value is not the same in all bare runs."""
        first, *others = self.bare_observations
        return {key for other in others for key in first | other if first.get(key) != other.get(key)}

    def find_differences(self, observation):
        """Returns a description of each value of `observation` that no bare run has.

        A digest or a file's size is not compared if it differs between bare runs, as with a timestamp.
        """
        ignored_keys = {key for key in self.find_variable_keys() if key.startswith(("digest ", "size "))}
        return [
            f"{key}: {observation.get(key)}, expected {self.bare_observations[0].get(key)}"
            for key in sorted((observation | self.bare_observations[0]).keys() - ignored_keys)
            if all(observation.get(key) != bare.get(key) for bare in self.bare_observations)
        ]

    def compare_mode(self, mode):
        """Runs the suite once in `mode`, and returns its differences. Only the bare run is ever repeated."""
        observation = make_observation(self.suite, run_suite(self.suite, self.environment, mode, Path(mode)))
        while self.find_differences(observation) and len(self.bare_results) < MAX_BARE_RUNS:
            self.add_bare_run()
        missing_modules = sorted(find_missing_modules(self.suite, Path(mode)))
        return [
            *self.find_differences(observation),
            *(f"no log has {name} records" for name in missing_modules),
        ]

    def compare_profiled_modes(self):
        return [f"{mode}: {difference}" for mode in PROFILED_MODES for difference in self.compare_mode(mode)]

    def get_counts(self):
        observation = self.bare_observations[0]
        return {
            "tests": len(get_outcomes(observation)),
            "successful": count_successes(observation),
            "files": len(self.bare_results[0]["files"]),
            "variable_values": len(self.find_variable_keys()),
        }
