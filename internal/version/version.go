// Package version names this build.
package version

// Name is how the console introduces itself to servers and clients.
const Name = "mcp-console"

// Number is set at link time for a release.
var Number = "0.1.0"
