rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798912463763901636
  duration:
    nanoseconds: 1200000000
  message_count: 725
  topics_with_message_count:
  - topic_metadata:
      name: /run_info
      type: tendon_wbc_msgs/msg/RunInfo
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_b9799199989af0e1350df89bf42bbe25b63303a989c3c5b5baee964ea4bd51a2
    message_count: 1
  - topic_metadata:
      name: /events
      type: tendon_wbc_msgs/msg/Event
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_2f0813440d587e02659bc5b51badff22208f4bd3a5842057ed9e084a24c3762e
    message_count: 3
  - topic_metadata:
      name: /plant_state
      type: tendon_wbc_msgs/msg/PlantState
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_416b2b2b95e7410570448da8173f3e8863b6ac8c6706da96400caae31e33b245
    message_count: 60
  - topic_metadata:
      name: /reference_command
      type: tendon_wbc_msgs/msg/ReferenceCommand
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_bf1f4bb128b177ab708d282d7fd5353530621546c9fe5cd0f02e689506a01f24
    message_count: 60
  - topic_metadata:
      name: /joint_target
      type: tendon_wbc_msgs/msg/JointTarget
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_76c7eda40fe4932048de4cce014127de6e4249df3d79a95b69940902e3c6abc6
    message_count: 60
  - topic_metadata:
      name: /motor_command/off
      type: tendon_wbc_msgs/msg/MotorCommand
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_f48104c837b9cd52d6a34f20fb612e77d5aa7ef225ca6634b0025c098bfcf4d8
    message_count: 60
  - topic_metadata:
      name: /motor_command/on
      type: tendon_wbc_msgs/msg/MotorCommand
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_f48104c837b9cd52d6a34f20fb612e77d5aa7ef225ca6634b0025c098bfcf4d8
    message_count: 60
  - topic_metadata:
      name: /applied_command
      type: tendon_wbc_msgs/msg/AppliedCommand
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_f488435460d4391b7cb0c2e2a2dd4ab8bacf30aae18b4dbbb1f80cdfad2f2c5d
    message_count: 61
  - topic_metadata:
      name: /timing
      type: tendon_wbc_msgs/msg/Timing
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_64cfae35a57c9d074f28e882b2be1fde0a846ce9ee820c729736577f8de9e7c1
    message_count: 0
  - topic_metadata:
      name: /joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 60
  - topic_metadata:
      name: /motor_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 60
  - topic_metadata:
      name: /imu/data
      type: sensor_msgs/msg/Imu
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b
    message_count: 60
  - topic_metadata:
      name: /reference/joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 60
  - topic_metadata:
      name: /target/joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 60
  - topic_metadata:
      name: /command/motor_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        2, deadline: {sec: 0, nsec: 0}, lifespan: {sec: 0, nsec: 0}, liveliness: 1,
        liveliness_lease_duration: {sec: 0, nsec: 0}, avoid_ros_namespace_conventions:
        false}'
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 60
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - sample_0.mcap
  files:
  - path: sample_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798912463763901636
    duration:
      nanoseconds: 1200000000
    message_count: 725
  custom_data: null
  ros_distro: jazzy
