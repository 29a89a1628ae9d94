#pragma once

namespace launchtune {

/// Makes a write past `ulimit -f` fail with an error, where it would end the process. Programs that
/// are started later are not affected.
void survive_file_size_limit();

/// Turns SIGINT, SIGTERM and SIGHUP into a flag, so that finished work can be saved.
void catch_stop_signals();

/// Undoes that, so that a program which is started next inherits what this process did.
void release_stop_signals();

/// The stop signal that has arrived, or 0.
int stop_signal();

/// Returns the stop signal that has arrived, or 0, and forgets it.
int take_stop_signal();

/// Throws Interrupted once a stop signal has arrived.
void throw_if_stopped();

/// How long a blocking wait may last before it looks at the flag again.
constexpr int kStopPollMs = 20;

}  // namespace launchtune
