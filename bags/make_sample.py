"""Records bags/sample: 1.2 s of `walk` on the simulated X3, switched from OFF to ON at tick 15."""

from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.supervisor import SetMapping
from tendon_wbc.signals import ReferenceCommand


def switch(reference: ReferenceCommand) -> None:
    if reference.state.tick == 15:
        loop.run.bridge.submit(SetMapping("on"))


settings = Settings(motion=["walk"], mapping="off", seconds=1.2, record="bags/sample")
loop = Loop(resolve(settings), on_reference=switch)
loop.run_to_end()
