// Plays logind on a test's own bus. Once a delay has been asked for and the file named by its argument exists, it
// announces a suspend, and ends when the delay is given up.
#include <poll.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include <array>

int main(int argc, char** argv) {
  sd_bus* bus = nullptr;
  static std::array<int, 2> delay{};
  if (argc != 2 || pipe(delay.data()) != 0 || sd_bus_open_system(&bus) < 0) return 1;
  const auto inhibit = [](sd_bus_message* call, void*, sd_bus_error*) {
    sd_bus_reply_method_return(call, "h", delay[1]);
    close(delay[1]);
    delay[1] = -1;
    return 1;
  };
  sd_bus_add_object(bus, nullptr, "/org/freedesktop/login1", inhibit, nullptr);
  sd_bus_request_name(bus, "org.freedesktop.login1", 0);
  if (write(STDOUT_FILENO, "logind is ready\n", 16) < 0) return 1;
  while (delay[1] >= 0 || access(argv[1], F_OK) != 0) {
    if (sd_bus_process(bus, nullptr) <= 0) sd_bus_wait(bus, 50'000);
  }
  pollfd released{.fd = delay[0]};
  if (poll(&released, 1, 0) != 0) return 1;
  sd_bus_emit_signal(bus, "/org/freedesktop/login1", "org.freedesktop.login1.Manager", "PrepareForSleep", "b", 1);
  sd_bus_flush_close_unref(bus);
  return poll(&released, 1, 60'000) == 1 ? 0 : 1;
}
