#pragma once

namespace kb {

// A hypervisor moves a guest's cores apart for seconds at a time. Its scheduler also moves a
// sleeping core towards the one that wakes it, so this wakes one again and again: for `seconds`, or
// until their round trip is about `wanted_latency` or less. Returns that; 0 on one thread.
double draw_cores_together(int threads, double wanted_latency, double seconds);

}  // namespace kb
