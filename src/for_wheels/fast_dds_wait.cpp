// Takes the place of pthread_cond_timedwait in the wheels' Fast DDS, which can hang without it.
//
// A participant that is deleted waits for its discovery callbacks, with the latest deadline that
// C++ can express. The wheels were built for an old glibc, so libstdc++ converts that deadline to
// the system's clock, where it overflows into a negative time. The wait then fails at once and is
// retried for ever, without releasing the mutex that the callback needs. So a node that stops while
// another comes or goes may never exit. See https://github.com/eProsima/Fast-DDS/issues/6513.

#include <pthread.h>

extern "C" int fast_dds_timed_wait(
  pthread_cond_t * condition, pthread_mutex_t * mutex, const timespec * deadline)
{
  const bool has_overflowed = deadline->tv_sec < 0;
  if (has_overflowed) {
    return pthread_cond_wait(condition, mutex);
  }
  return pthread_cond_timedwait(condition, mutex, deadline);
}
