import json
import sys

import pytest

from chroma_lint import api
from tests.projects import FORK, JSON


def test_check_returns_what_the_command_prints(check):
    printed = json.loads(check({"a.py": FORK + "docs.fork_count()\n"}, *JSON).stdout)
    assert len(printed) == 2
    assert api.check() == printed
    assert api.check("a.py", select=["CHR002"], no_cache=True) == printed[1:]


def test_the_callers_recursion_limit_is_left_as_it_was(check):
    check({"a.py": FORK})
    assert api.check(no_cache=True)
    assert sys.getrecursionlimit() < 50_000


def test_a_bad_setting_is_a_user_error():
    with pytest.raises(api.UserError, match="did you mean 'select'"):
        api.check(selct=["CHR"])
