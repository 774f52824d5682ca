// The functions of the C library that -fxmp-parallelize refuses, and why. The translator reads this
// table too, to refuse at build time what it can see.
#pragma once

#include <string>
#include <string_view>

namespace penumbra::runtime::refused {

constexpr const char *parallelAlready = "that flag is for serial programs, without MPI or XMP";
constexpr const char *signals = "signals and timers would reach the ranks at different moments";
constexpr const char *sharedMappings = "every rank would map the file as shared; use MAP_PRIVATE";

struct Family {
  const char *reason;
  std::string_view functions; // each between spaces, by its plainName
};

constexpr Family families[] = {
    {parallelAlready, " MPI_Comm_rank MPI_Comm_size xmprt_init_mpi "},
    {"every rank would start or become another process; use system or popen",
     " fork vfork _Fork clone forkpty daemon execl execle execlp execv execve execveat execvp"
     " execvpe fexecve posix_spawn posix_spawnp wait wait3 wait4 waitid waitpid pipe pipe2 ptrace"
     " wordexp "},
    {signals,
     " alarm ualarm setitimer timer_create timerfd_create signalfd pause sigsuspend sigwait"
     " sigwaitinfo sigtimedwait sigset sigqueue kill killpg tgkill "},
    {"every rank would use the network",
     " socket socketpair connect bind listen accept accept4 send sendto sendmsg recv recvfrom"
     " recvmsg shutdown getaddrinfo getnameinfo gethostbyname gethostbyname_r gethostbyname2"
     " gethostbyaddr getifaddrs "},
    {"every rank would talk to other processes",
     " shm_open shm_unlink sem_open sem_unlink semget semop msgget msgsnd msgrcv mq_open mq_unlink"
     " eventfd epoll_create epoll_create1 inotify_init inotify_init1 fanotify_init openpty"
     " posix_openpt syslog vsyslog __syslog_chk __vsyslog_chk "},
    {"the effects of code that is loaded later cannot be seen; link that library instead",
     " dlopen dlmopen "},
    {"wide input is not implemented; read bytes, and convert them with mbstowcs",
     " fgetwc fgetwc_unlocked fgetws fgetws_unlocked getwc getwc_unlocked getwchar"
     " getwchar_unlocked __fgetws_chk ungetwc fwscanf vfwscanf wscanf vwscanf "},
    {"it reaches outside the process, and doing that on one rank for all is not implemented",
     " aio_read aio_write aio_fsync lio_listio preadv2 pwritev2 preadvv2 pwritevv2 splice vmsplice "
     "tee"
     " copy_file_range ftw nftw fts_open scandirat readdir_r getdents getdirentries getwd tempnam"
     " getpass cuserid ttyname_r getpwent getpwnam_r getpwuid_r getgrent getgrgid getgrgid_r"
     " getgrnam getgrnam_r getgroups getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr"
     " listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr setmntent mknod"
     " mknodat futimesat name_to_handle_at memfd_create close_range closefrom fcloseall ppoll"
     " pselect backtrace_symbols_fd quick_exit chroot mount umount umount2 setuid seteuid setgid"
     " setegid setsid sethostname settimeofday clock_settime adjtime adjtimex ntp_gettime "}};

/// The name in the source, of a function that the headers rename for large files or for a standard.
inline std::string plainName(std::string_view function) {
  constexpr std::string_view standard = "__isoc99_", anyStandard = "__isoc";
  std::string name(function.substr(function.rfind(anyStandard, 0) == 0 ? standard.size() : 0));
  if (const std::size_t width = name.find("64"); width != std::string::npos)
    name.erase(width, 2);
  return name;
}

/// Empty if the function is not refused.
inline std::string_view reasonAgainst(std::string_view function) {
  const std::string word = " " + plainName(function) + " ";
  for (const Family &family : families)
    if (family.functions.find(word) != std::string_view::npos)
      return family.reason;
  return {};
}

} // namespace penumbra::runtime::refused
