rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798877683065278883
  duration:
    nanoseconds: 1200000000
  message_count: 365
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
        RIHS01_fc99e204f7314fcbb0753e89ccbe88fa7e4ab5c05091047b18b7f980d6f6db21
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
        RIHS01_71449b1df6c02520a1592532b50c40dec74f0caf69e9564a7fab721d552cbe83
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
        RIHS01_dc99149779255ae91bca4a20f2aa83b455d2969e182a29d44b82226949e43103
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
        RIHS01_52f239326ad6c806c52e4f839b438636679ab0267857e95fa551f24c80d95956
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
        RIHS01_f0775880a343a73ac2ca8f53deba36c4d67695a45c36f3bbb95d9be9a5d4f381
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
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - sample_0.mcap
  files:
  - path: sample_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798877683065278883
    duration:
      nanoseconds: 1200000000
    message_count: 365
  custom_data: null
  ros_distro: jazzy
