<?xml version="1.0" encoding="UTF-8"?>
<!-- For Fast DDS subscribers to roadseg's pictures. A mask arrives in one burst, and one of 640x480 is larger than
     Linux's usual socket buffer of 208 KiB. See docs/ros2.md. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="pictures" is_default_profile="true">
    <rtps>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
    </rtps>
  </participant>
</profiles>
