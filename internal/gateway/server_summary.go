package gateway

import (
	"cmp"
	"maps"
	"slices"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/version"
)

// Summary is the state of the console, and what each server is set to.
type Summary struct {
	Overview
	Version string `json:"version"`
	// Running is false if the answer comes from a console opened for this one request. URL is then that of its replicas, if any run.
	Running  bool             `json:"running"`
	URL      string           `json:"url,omitempty"`
	Sessions int              `json:"sessions"`
	Servers  []ServerSettings `json:"servers"`
}

// ServerSettings is a server's state with the settings in force, defaults filled in.
type ServerSettings struct {
	ServerInfo
	// Auth is oauth, headers or none. For a node's server it is unknown, and the timeouts are left out.
	Auth                string            `json:"auth"`
	Headers             []string          `json:"headers,omitempty"`
	Env                 []string          `json:"env,omitempty"`
	ConnectionTimeoutMs int               `json:"connectionTimeoutMs,omitzero"`
	RequestTimeoutMs    int               `json:"requestTimeoutMs,omitzero"`
	ToolFilter          config.ToolFilter `json:"toolFilter"`
	Approval            config.Mode       `json:"approval,omitempty"`
	Sharing             config.Sharing    `json:"sharing"`
}

// Summary starts no server.
func (g *Gateway) Summary(actor auth.User) (Summary, error) {
	overview, err := g.Overview(actor)
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Overview: overview, Version: version.Number, Running: !g.options.Passive, URL: g.servedAt(), Sessions: len(g.Sessions(actor))}
	ix := g.currentIndex()
	for _, o := range ix.offers {
		e := o.Entry
		settings := ServerSettings{
			ServerInfo: g.describe(o), Auth: cmp.Or(e.Auth, "none"), ToolFilter: e.ToolFilter, Approval: e.Approval,
			Headers: slices.Sorted(maps.Keys(e.Headers)), Env: slices.Sorted(maps.Keys(e.Env)), Sharing: cmp.Or(e.Sharing, config.SharePerUser),
			ConnectionTimeoutMs: cmp.Or(e.ConnectionTimeoutMs, int(ix.doc.ConnectTimeout.Milliseconds())),
			RequestTimeoutMs:    cmp.Or(e.RequestTimeoutMs, int(ix.doc.RequestTimeout.Milliseconds())),
		}
		if e.Auth == "" && len(e.Headers) > 0 {
			settings.Auth = "headers"
		} else if o.hosted != nil {
			settings.Auth, settings.ConnectionTimeoutMs, settings.RequestTimeoutMs = "unknown", 0, 0
		}
		summary.Servers = append(summary.Servers, settings)
	}
	return summary, nil
}
