from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings


def test_an_excitation_that_was_put_on_hold_is_not_complete():
    loop = Loop(Assembly(Settings(excite=True, seconds=1)))
    loop.tick()
    loop.run.bridge.supervisor.request("hold")
    result = loop.finish()
    assert (result.completed, result.reason) == (False, "the supervisor went to hold")
