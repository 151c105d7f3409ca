package views

import (
	"slices"

	"mcpconsole/internal/gateway"
)

const troubleFilter = "trouble"

var stateFilters = []Option{{"", "All states"}, {troubleFilter, "Needs attention"}, {string(gateway.Connected), "Connected"}, {string(gateway.Disabled), "Disabled"}}

// ServersIn keeps the servers that one of the table's state filters asks for.
func ServersIn(servers []gateway.ServerInfo, filter string) []gateway.ServerInfo {
	if filter == "" {
		return servers
	}
	return slices.DeleteFunc(slices.Clone(servers), func(s gateway.ServerInfo) bool {
		return string(s.State) != filter && (filter != troubleFilter || !needsAttention(s))
	})
}

func needsAttention(s gateway.ServerInfo) bool {
	return troubled(s.State) || s.ChangedTools > 0 || slices.ContainsFunc(s.Disagreeing(), func(r gateway.ReplicaView) bool { return troubled(r.State) })
}

// ServerText is what a search of the table reads, with the state also as it is shown.
func ServerText(s gateway.ServerInfo) string {
	return s.Name + " " + s.Target + " " + string(s.State) + " " + stateLooks[s.State].word + " " + string(s.Transport)
}
