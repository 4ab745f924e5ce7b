# `make demo` and `make test` set up all that they need in .venv. `make setup` does only that.

PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
PIP := "$(BIN)/python" -m pip install
INTERFACES := $(wildcard src/tendon_wbc_msgs/*/*.*) src/tendon_wbc_msgs/CMakeLists.txt

# Where ROS 2 comes from: `sourced`, `wheels` or `none`. It can be given: `make demo ROS=none`.
ifeq ($(origin ROS),undefined)
  ifneq ($(and $(ROS_DISTRO),$(shell $(PYTHON) -c "import rclpy; print(1)" 2>/dev/null)),)
    ROS := sourced
  else ifeq ($(shell uname -sm),Linux x86_64)
    ROS := wheels
  else
    ROS := none
  endif
endif

ACTIVATE := . "$(BIN)/activate"
PYTEST := OPENBLAS_NUM_THREADS=1 pytest -n 2 --dist loadfile $(if $(filter none,$(ROS)),,--require-ros)
SHELL := bash

.PHONY: setup demo reproduce test test-long lint clean
.NOTPARALLEL:

setup: .venv/.ros-$(ROS) .venv/.dev
	@echo "==> Ready. In each shell: source .venv/bin/activate"

demo: .venv/.ros-$(ROS)
	@$(ACTIVATE) && python -m tendon_wbc_ros.demo

reproduce: .venv/.dev
	@$(ACTIVATE) && tendon-train reproduce --out work/study $(ARGS)

test: .venv/.ros-$(ROS) .venv/.dev
	$(ACTIVATE) && $(PYTEST) -m "not long" $(ARGS)

test-long: .venv/.ros-$(ROS) .venv/.dev
	$(ACTIVATE) && $(PYTEST) -m long $(ARGS)

lint: .venv/.dev
	$(ACTIVATE) && ruff check . && ruff format --check . && mypy && lint-imports

clean:
	rm -rf .venv build install log dist

.venv/pyvenv.cfg:
	@echo "==> Making .venv"
	$(PYTHON) -m venv $(if $(filter sourced,$(ROS)),--system-site-packages) .venv

.venv/.library: pyproject.toml | .venv/pyvenv.cfg
	@echo "==> Installing the library"
	$(PIP) --editable .
	@touch $@

.venv/.dev: .venv/.library
	@echo "==> Installing torch and the test tools"
	$(PIP) --editable ".[dev]"
	@touch $@

.venv/.ros-none: .venv/.library
	@echo "==> No ROS 2 is sourced, and none can be installed here: only what needs no ROS will run"

# The wheels' CMake files name their build machine's Python headers, and they have no setup script.
.venv/.wheels: .venv/.library
	@echo "==> No ROS 2 is sourced: installing Jazzy's community wheels"
	$(PIP) --editable ".[ros]"
	find .venv/share -name '*.cmake' -exec sed -i -E 's#/opt/python/cp[^;"]*;?##g' {} +
	grep -q AMENT_PREFIX_PATH .venv/bin/activate || \
	  echo 'export AMENT_PREFIX_PATH="$$VIRTUAL_ENV" CMAKE_PREFIX_PATH="$$VIRTUAL_ENV"' >> .venv/bin/activate
	@touch $@

# Libraries of a sourced ROS find ours, the messages, only through the environment.
.venv/.sourced: .venv/.library
	@echo "==> Using the sourced ROS 2 $(ROS_DISTRO)"
	$(PIP) --editable ".[colcon]"
	grep -q LD_LIBRARY_PATH .venv/bin/activate || \
	  echo 'export LD_LIBRARY_PATH="$$VIRTUAL_ENV/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"' >> .venv/bin/activate
	@touch $@

.venv/.ros-wheels .venv/.ros-sourced: .venv/.ros-%: .venv/.% $(INTERFACES)
	@echo "==> Building the messages with colcon"
	$(ACTIVATE) && colcon --log-base .venv/log build --packages-select tendon_wbc_msgs \
	  --merge-install --install-base .venv --build-base .venv/build \
	  --cmake-args "-DPython3_EXECUTABLE=$(BIN)/python"
	@touch $@
