# `make demo` and `make test` set up all that they need in .venv. `make setup` does only that.
# `make board` installs only what a robot runs.

VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
PIP := "$(BIN)/python" -m pip install
INTERFACES := $(wildcard src/tendon_wbc_msgs/*/*.*) src/tendon_wbc_msgs/CMakeLists.txt
TF2_MSGS := src/for_wheels/tf2_msgs

# Where ROS 2 comes from: `sourced`, `wheels` or `none`. It can be given: `make demo ROS=none`.
ifeq ($(origin ROS),undefined)
  ifneq ($(ROS_DISTRO),)
    ROS := sourced
  else ifeq ($(shell uname -sm),Linux x86_64)
    ROS := wheels
  else
    ROS := none
  endif
endif

# A sourced ROS works with one Python only. If pyenv or conda hides that one, it is the system's.
ifeq ($(origin PYTHON),undefined)
  PYTHON := python3
  ifeq ($(ROS),sourced)
    PYTHON := $(shell python3 -c "import rclpy" 2>/dev/null && echo python3 || echo /usr/bin/python3)
  endif
else
  CHOSEN_PYTHON := $(PYTHON)
endif

ACTIVATE := . "$(BIN)/activate"
COLCON_BUILD := $(ACTIVATE) && python -m colcon --log-base .venv/log build \
  --merge-install --install-base .venv --build-base .venv/build
CMAKE_PYTHON := "-DPython3_EXECUTABLE=$(BIN)/python"
BASE_PYTHON := -c "import os, sys; print(os.path.realpath(sys._base_executable))"
RCLPY_FOLDER := -c "import rclpy; print(rclpy.__path__[0])"
# The demo and the tests stay on loopback, which needs Fast DDS.
FAST_DDS := RMW_IMPLEMENTATION=rmw_fastrtps_cpp
PYTEST := $(FAST_DDS) OPENBLAS_NUM_THREADS=1 pytest -n 2 --dist loadfile $(if $(filter none,$(ROS)),,--require-ros)
SHELL := bash

.PHONY: setup board demo reproduce test test-long bytecode lint clean check-ros check-venv require-ros
.NOTPARALLEL:

setup: check-venv .venv/.ros-$(ROS) .venv/.dev
	@echo "==> Ready. In each shell: source .venv/bin/activate"

board: require-ros check-venv .venv/.ros-$(ROS) .venv/.board
	@echo "==> Ready. Next: source .venv/bin/activate && colcon build && source install/setup.bash"

demo: check-venv .venv/.ros-$(ROS)
	@$(ACTIVATE) && $(FAST_DDS) python -m tendon_wbc_ros.demo

reproduce: .venv/.dev
	@$(ACTIVATE) && tendon-train reproduce --out work/study $(ARGS)

test: check-venv .venv/.ros-$(ROS) .venv/.dev bytecode
	$(ACTIVATE) && $(PYTEST) -m "not long" $(ARGS)

test-long: check-venv .venv/.ros-$(ROS) .venv/.dev bytecode
	$(ACTIVATE) && $(PYTEST) -m long $(ARGS)

# The tests start hundreds of programs. Under PYTHONDONTWRITEBYTECODE, each would compile our source.
bytecode: .venv/.library
	@"$(BIN)/python" -m compileall -q src/tendon_wbc src/tendon_wbc_ros training

lint: .venv/.dev
	$(ACTIVATE) && ruff check . && ruff format --check . && mypy && lint-imports

clean:
	rm -rf .venv build install log dist

require-ros:
ifeq ($(ROS),none)
	@echo "A robot needs ROS 2 Jazzy. Run \`source /opt/ros/jazzy/setup.bash\` first." >&2; exit 1
endif

check-ros:
ifeq ($(ROS),sourced)
	@$(PYTHON) -c "import rclpy" 2>/dev/null || { \
	  echo "$(PYTHON) cannot import rclpy. Source ROS 2 Jazzy, and give its Python as PYTHON=..." >&2; \
	  exit 1; }
	@$(PYTHON) -c "import rclpy.experimental.events_executor" 2>/dev/null || { \
	  echo "The sourced ROS 2 ($(ROS_DISTRO)) has an rclpy older than 7.1.4." \
	    "Use an up-to-date Jazzy. Humble is not supported." >&2; \
	  exit 1; }
endif

# A .venv belongs to one interpreter and one ROS. It is never replaced unasked, since a shell in
# which ROS has not been sourced is the more likely mistake.
check-venv: check-ros
	@test -f .venv/pyvenv.cfg || exit 0; \
	refuse() { echo ".venv $$1. $${2:-Run} \`make clean\` and start again." >&2; exit 1; }; \
	made_for_sourced() { grep -q "include-system-site-packages = true" .venv/pyvenv.cfg; }; \
	base=$$("$(BIN)/python" $(BASE_PYTHON) 2>/dev/null) || refuse "has lost its interpreter"; \
	if [ -n "$(CHOSEN_PYTHON)" ] && [ "$$base" != "$$($(PYTHON) $(BASE_PYTHON))" ]; then \
	  refuse "was made from $$base, and not from $(PYTHON)"; \
	elif [ $(ROS) = wheels ] && made_for_sourced; then \
	  refuse "was made for a sourced ROS 2" "Source that ROS, or run"; \
	elif [ $(ROS) = sourced ]; then \
	  made_for_sourced && [ ! -f .venv/.wheels ] || refuse "was made before ROS 2 was sourced"; \
	  rclpy=$$("$(BIN)/python" $(RCLPY_FOLDER) 2>/dev/null) || \
	    refuse "was made from $$base, which cannot import the sourced rclpy"; \
	  [ ! -s .venv/.sourced ] || [ "$$rclpy" = "$$(cat .venv/.sourced)" ] || \
	    refuse "was made for the ROS 2 in $$(cat .venv/.sourced)" "Source that ROS, or run"; \
	fi

.venv/pyvenv.cfg: | check-ros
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

.venv/.board: .venv/.library
	@echo "==> Installing the NPU's runtime and the DroidUp driver"
	$(PIP) --editable ".[droidup,rknn]"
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
	@"$(BIN)/python" $(RCLPY_FOLDER) > $@

# The wheels lack tf2_msgs. A workspace's colcon ignores our stand-in, so it never hides the real one.
.venv/.tf2-msgs: .venv/.wheels $(wildcard $(TF2_MSGS)/*.* $(TF2_MSGS)/msg/*)
	@echo "==> Building the message of TF, which the wheels lack"
	$(COLCON_BUILD) --paths $(TF2_MSGS) --cmake-args $(CMAKE_PYTHON) -DBUILD_TESTING=OFF
	@touch $@

# The wheels' Fast DDS can hang as a node exits, and the source file explains why. The wheel has its
# library under several names, so the one that is loaded is made anew from an untouched one.
.venv/.fast-dds: src/for_wheels/fast_dds_wait.cpp .venv/.wheels
	@echo "==> Mending a wait in the wheels' Fast DDS"
	$(CXX) -O2 -shared -fPIC -pthread -o .venv/lib/libfast_dds_wait.so $<
	echo "pthread_cond_timedwait fast_dds_timed_wait" > .venv/fast_dds_symbols.txt
	"$(BIN)/patchelf" --clear-symbol-version pthread_cond_timedwait \
	  --output .venv/fast_dds.so .venv/lib/libfastrtps.so.2.14.5
	"$(BIN)/patchelf" --rename-dynamic-symbols .venv/fast_dds_symbols.txt .venv/fast_dds.so
	"$(BIN)/patchelf" --add-needed '$$ORIGIN/libfast_dds_wait.so' .venv/fast_dds.so
	mv .venv/fast_dds.so .venv/lib/libfastrtps.so.2.14
	@touch $@

.venv/.ros-wheels: .venv/.tf2-msgs .venv/.fast-dds

.venv/.ros-wheels .venv/.ros-sourced: .venv/.ros-%: .venv/.% $(INTERFACES)
	@echo "==> Building the messages with colcon"
	$(COLCON_BUILD) --packages-select tendon_wbc_msgs --cmake-args $(CMAKE_PYTHON)
	@touch $@
