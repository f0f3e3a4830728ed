"""What runs, tables and figures call a data set."""

import re
from pathlib import PurePath

# The settings under `data`.
FILE_KEYS = ("path", "test_path", "label_path", "test_label_path", "unlabelled_path")
_SAYS_NOTHING = re.compile(r"(?i)(train(ing)?|data(set)?|all)([-_ ]?(set|data|text|\d+))?")


def data_name(choice: str, name: object, path: object) -> str:
    """The given name, or else the corpus's, or the file's. A train.csv goes by its folder too."""
    if name not in (None, ""):
        return str(name)
    if choice != "files" or not path:
        return choice
    file = PurePath(str(path))
    is_vague = _SAYS_NOTHING.fullmatch(file.name.partition(".")[0])
    return "/".join(part for part in file.parts[-2 if is_vague else -1 :] if part != "/") or choice
