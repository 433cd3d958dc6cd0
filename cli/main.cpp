#include <csignal>
#include <iostream>

#include "commands.hpp"

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a limit on file size is an error like a full disk.
  try {
    pllf::cli::Arguments arguments;
    if (const auto status = pllf::cli::parse(argc, argv, arguments)) return *status;
    arguments.command(arguments);
    pllf::require(std::cout.flush().good(), "cannot write to standard output");
    return 0;
  } catch (const std::bad_alloc&) {
    std::cerr << "pllf: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "pllf: " << error.what() << '\n';
  }
  return 1;
}
