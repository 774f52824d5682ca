// Clocks, random bytes, and what a process can ask about itself and its host.
#include "runtime/outside/Replacements.h"

#include <cstdlib>
#include <ctime>
#include <pwd.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

// OpenMP's are in whichever library the program has, and the others are new or deprecated.
constexpr char wallTime[] = "omp_get_wtime", processors[] = "omp_get_num_procs",
               maxThreads[] = "omp_get_max_threads", setThreads[] = "omp_set_num_threads",
               randomWord[] = "arc4random", randomBelow[] = "arc4random_uniform",
               milliseconds[] = "ftime";

int timeOfDay(timeval *time, struct timezone *zone) { return gettimeofday(time, zone); }

/// Shares a buffer whose size is an argument.
template <typename Perform>
auto fillOnce(const char *name, void *data, std::size_t bytes, Perform perform) {
  return once({Call::Query, name, bytes}, perform,
              [&](SharedCall &step, auto) { step.share(data, bytes); });
}

int entropy(void *data, std::size_t bytes) {
  return fillOnce("getentropy", data, bytes, [&] { return getentropy(data, bytes); });
}

void randomBytes(void *data, std::size_t bytes) {
  static constexpr char name[] = "arc4random_buf";
  fillOnce(name, data, bytes, [&] { return byName<name, void>(data, bytes), 0; });
}

template <auto real>
int nameOfHostOrUser(char *name, std::size_t room) {
  return fillOnce("gethostname", name, room, [&] { return real(name, room); });
}

int loadAverages(double *loads, int count) {
  return fillOnce("getloadavg", loads, std::max(count, 0) * sizeof *loads,
                  [&] { return getloadavg(loads, count); });
}

int affinity(pid_t process, std::size_t bytes, cpu_set_t *set) {
  return fillOnce("sched_getaffinity", set, bytes,
                  [&] { return sched_getaffinity(process, bytes, set); });
}

template <auto real, typename Key>
passwd *account(Key user) {
  static passwd copy;
  const auto shareRecord = [](SharedCall &step, passwd *&record) {
    if (!record)
      return;
    if (!step.performs())
      record = &copy;
    step.share(*record);
    for (char **text : {&record->pw_name, &record->pw_passwd, &record->pw_gecos, &record->pw_dir,
                        &record->pw_shell})
      *text = step.shareText(*text);
  };
  return once({Call::Query, "getpwuid", user}, [&] { return real(user); }, shareRecord);
}

} // namespace

// clang-format off
Replacements clockCalls() {
  return {
      ASK_ONCE(time), ASK_ONCE(clock), onceAs<timeOfDay, Call::Query>("gettimeofday"),
      ASK_ONCE(clock_gettime), ASK_ONCE(clock_getres), ASK_ONCE(timespec_get), ASK_ONCE(times),
      ASK_ONCE(getrusage), ASK_ONCE(clock_nanosleep), // which may wait for a time of rank 0's
      onceAs<byName<milliseconds, int, timeb *>, Call::Query>(milliseconds),
      onceAs<byName<wallTime, double>, Call::Query>(wallTime)};
}

Replacements identityCalls() {
  return {
      ASK_ONCE(getpid), ASK_ONCE(getppid), ASK_ONCE(getpgrp), ASK_ONCE(getpgid), ASK_ONCE(getsid),
      ASK_ONCE(getuid), ASK_ONCE(geteuid), ASK_ONCE(getgid), ASK_ONCE(getegid),
      ASK_ONCE(getlogin), {"getlogin_r", nameOfHostOrUser<getlogin_r>},
      {"__getlogin_r_chk", nameOfHostOrUser<getlogin_r>},
      {"getpwuid", account<getpwuid, uid_t>}, {"getpwnam", account<getpwnam, const char *>},
      ASK_ONCE(uname), ASK_ONCE(gethostid), {"gethostname", nameOfHostOrUser<gethostname>},
      {"__gethostname_chk", nameOfHostOrUser<gethostname>},
      {"getdomainname", nameOfHostOrUser<getdomainname>},
      ASK_ONCE(getrandom), {"getentropy", entropy}, {"arc4random_buf", randomBytes},
      onceAs<byName<randomWord, std::uint32_t>, Call::Query>(randomWord),
      onceAs<byName<randomBelow, std::uint32_t, std::uint32_t>, Call::Query>(randomBelow)};
}

Replacements capacityCalls() {
  return {
      ASK_ONCE(sysconf), ASK_ONCE(sysinfo), ASK_ONCE(get_nprocs), ASK_ONCE(get_nprocs_conf),
      ASK_ONCE(get_phys_pages), ASK_ONCE(get_avphys_pages), ASK_ONCE(getrlimit),
      {"getloadavg", loadAverages}, ASK_ONCE(sched_getcpu), {"sched_getaffinity", affinity},
      ONCE(sched_setaffinity), onceAs<byName<processors, int>, Call::Query>(processors)};
}
// clang-format on

void shareEnvironment() {
  const auto count = [] {
    std::size_t variables = 0;
    while (environ && environ[variables])
      ++variables;
    return variables;
  };
  once({Call::Query, "environ"}, count, [](SharedCall &step, std::size_t variables) {
    char **list =
        step.performs() ? environ : static_cast<char **>(std::calloc(variables + 1, sizeof *list));
    for (std::size_t i = 0; i < variables; ++i)
      list[i] = step.shareText(list[i]);
    environ = list;
  });
  tzset();
  // By default that is the number of cores to which the launcher has bound the rank.
  if (dlsym(RTLD_DEFAULT, maxThreads))
    byName<setThreads, void>(once({Call::Query, maxThreads}, byName<maxThreads, int>));
}

} // namespace penumbra::runtime
