package gateway

import (
	"cmp"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/policy"
)

// decisionFor words a decision for its reader. A server's entry is for admins,
// so others get neither its patterns nor the place of any rule.
func decisionFor(reader auth.User, d policy.Decision) policy.Decision {
	if reader.IsAdmin() {
		return d
	}
	if d.Path = ""; d.Layer == policy.LayerFilter {
		if d.Reason = "The server's toolFilter lets it through."; d.Verdict == policy.Deny {
			d.Reason = "The server's toolFilter leaves it out."
		}
	}
	return d
}

var plainReasons = map[State]string{
	AuthFailed: "The server refused the console's credentials",
	Invalid:    "The server's entry needs an admin's attention",
	Disabled:   "The server is switched off",
}

// reasonFor says why a server is down. The observed reason can quote a command,
// an address or a variable, so only admins get it. A request to sign in may be
// meant for anyone.
func reasonFor(reader auth.User, status Status) string {
	if reader.IsAdmin() || status.State == AwaitingAuth {
		return status.Reason
	}
	return cmp.Or(plainReasons[status.State], "The console gets no answer from the server, and an admin can see why")
}
