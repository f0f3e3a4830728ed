"""What the tests of exported labels and layouts share."""

from pipeline.corpora.files import read_files

CLASSES = ["billing", "login", "shipping"]


LISTS = [["billing"], ["login"], ["billing", "shipping"], ["shipping"]] * 3


def labels_of(path, **settings):
    return [sorted(one.labels) for one in read_files(path, **settings).documents]


def bits(labels):
    return [int(name in labels) for name in CLASSES]
