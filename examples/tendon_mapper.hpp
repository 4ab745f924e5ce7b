// Runs the ONNX file that `tendon-train mapper export` writes. It needs C++17 and ONNX Runtime.
// docs/own-controller.md says what your control loop must do around it.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <vector>

class TendonMapper {
 public:
  // Fill these before each step. Do not resize them, since the tensors point into them.
  std::vector<double> target, joint_pos, joint_vel, motor_pos, motor_vel, motor_current, last_command;
  std::vector<double> command;

  explicit TendonMapper(const char* path) {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    session_ = Ort::Session(env_, path, options);
    const auto cpu = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    const auto bind = [&](std::vector<double>& values, const Ort::TypeInfo& type) {
      const int64_t size = type.GetTensorTypeAndShapeInfo().GetShape()[0];
      values.assign(size, 0.0);
      return Ort::Value::CreateTensor(cpu, values.data(), values.size(), &size, 1);
    };
    for (auto* values : {&target, &joint_pos, &joint_vel, &motor_pos, &motor_vel, &motor_current,
                         &last_command, &state_}) {
      inputs_.push_back(bind(*values, session_.GetInputTypeInfo(inputs_.size())));
    }
    outputs_.push_back(bind(command, session_.GetOutputTypeInfo(0)));
    outputs_.push_back(bind(next_state_, session_.GetOutputTypeInfo(1)));
    const int64_t one = 1;
    outputs_.push_back(Ort::Value::CreateTensor(cpu, &ok_, 1, &one, 1));
  }

  void reset() { std::fill(state_.begin(), state_.end(), 0.0); }

  // Computes `command`. If this returns false, damp the motors.
  bool step() {
    const std::array in{"target", "joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current",
                        "last_command", "state"};
    const std::array out{"command", "next_state", "ok"};
    session_.Run({}, in.data(), inputs_.data(), in.size(), out.data(), outputs_.data(), out.size());
    std::copy(next_state_.begin(), next_state_.end(), state_.begin());
    return ok_;
  }

 private:
  Ort::Env env_;
  Ort::Session session_{nullptr};
  std::vector<double> state_, next_state_;
  bool ok_ = false;
  std::vector<Ort::Value> inputs_, outputs_;
};
