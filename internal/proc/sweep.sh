# Ends the processes that bear the mark $1. $2 is not empty if they may have a display.
# This is shell, so that the watcher can run it when the console is gone.

marked() {
	for limits in $(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits); do
		folder=${limits%/limits}
		grep -qs '^State:.[^Z]' "$folder/status" && echo "${folder#/proc/}"
	done
}

# Chromium's helpers, which have a --type, load the display's libraries even when it is headless.
has_window() {
	grep -qsE '/lib(xcb|wayland-client)\.so' "/proc/$1/maps" && ! grep -qsE -e '-headless|--type=' "/proc/$1/cmdline"
}

sweep() {
	[ "$1" != 0 ] || return
	for pid in $(marked "$1"); do
		# A person may be at work in it, and what else it needs cannot be told.
		[ -n "$2" ] && has_window "$pid" && return
	done
	# Signal 0 only waits. The later rounds of KILL find what was forked meanwhile.
	for signal in TERM 0 0 0 0 0 0 0 0 0 KILL KILL KILL; do
		pids=$(marked "$1")
		[ -n "$pids" ] || return
		kill -$signal $pids
		sleep 0.1
	done
}
