from benchmarks.inputs import features


def test_benchmarks_get_their_features_from_the_stages():
    corpus, train, test = features(["data=demo", "split=official"])
    assert (len(corpus.documents), train.shape[0], test.shape[0]) == (300, 300, 100)
