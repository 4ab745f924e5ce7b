"""The history of recent values that observations are stacked from."""

import numpy as np

from tendon_wbc.math.history import History, advance


def test_a_tick_that_was_not_seen_takes_the_next_value():
    history = History(4, 1)
    pushes = [(0, 1), (1, 2), (3, 4), (0, 9), (50, 7)]
    rows = [history.push(tick, np.array([value])).tolist() for tick, value in pushes]
    assert rows == [[1, 1, 1, 1], [1, 1, 1, 2], [1, 2, 4, 4], [9, 9, 9, 9], [7, 7, 7, 7]]


def test_each_robot_of_a_batch_has_its_own_history():
    first = advance(None, np.array([[1, 2], [5, 6]]), length=3)
    second = advance(first, np.array([[3, 4], [7, 8]]), length=3)
    assert second.tolist() == [[1, 2, 1, 2, 3, 4], [5, 6, 5, 6, 7, 8]]
