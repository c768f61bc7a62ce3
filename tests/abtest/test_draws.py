import numpy as np

from manyarms.abtest.planning import sampling


def test_allotting_is_multinomial():
    shares, visitors, rows = np.array([0.2, 0.0, 0.5, 0.3, 0.0]), 50, 20_000
    counts = sampling.allot(visitors, np.tile(shares, (rows, 1)).T, sampling.generator(0)).T
    variances = visitors * shares * (1 - shares)
    assert (counts.sum(axis=1) == visitors).all()
    assert (abs(counts.mean(axis=0) - visitors * shares) <= 4 * np.sqrt(variances / rows)).all()
    assert (abs(counts.var(axis=0) - variances) <= 4 * variances * np.sqrt(2 / rows)).all()
