"""What runs, tables and figures call a data set."""

import re
from ast import literal_eval
from contextlib import suppress
from pathlib import PurePath

# The settings under `data`.
FILE_KEYS = ("path", "test_path", "label_path", "test_label_path", "unlabelled_path", "classes")
_SAYS_NOTHING = re.compile(r"(?i)(train(ing)?|data(set)?|all)([-_ ]?(set|data|text|\d+))?")


def paths_in(value: object) -> list[str]:
    """Those that a setting names: none, one or a list, which MLflow's params hold as text."""
    if isinstance(value, str) and value.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError):
            value = literal_eval(value)
    return [str(it) for it in (value if isinstance(value, list | tuple) else [value]) if it]


def data_name(choice: str, name: object, path: object) -> str:
    """The given name, the corpus's, or the first file's. A train.csv goes by its folder too."""
    if name not in (None, ""):
        return str(name)
    if choice != "files" or not paths_in(path):
        return choice
    file = PurePath(paths_in(path)[0])
    is_vague = _SAYS_NOTHING.fullmatch(file.name.partition(".")[0])
    return "/".join(part for part in file.parts[-2 if is_vague else -1 :] if part != "/") or choice
