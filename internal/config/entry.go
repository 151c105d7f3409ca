package config

import "time"

// Transport is how the console reaches a server.
type Transport string

// The transports. A URL with none is tried as Streamable HTTP, then as SSE.
const (
	Stdio          Transport = "stdio"
	StreamableHTTP Transport = "streamable-http"
	SSE            Transport = "sse"
)

// Sharing says who uses the same connection to a server.
type Sharing string

// The ways to share. Unset means SharePerUser.
const (
	SharePerUser    Sharing = "user"
	ShareAll        Sharing = "shared"
	SharePerSession Sharing = "session"
)

// Values of Entry.Start, Entry.Auth and OAuth.Identity.
const (
	StartAlways          = "always"
	StartOnDemand        = "on-demand"
	AuthOAuth            = "oauth"
	IdentityShared       = "shared"
	IdentityPerRequester = "per-requester"
)

// Entry is a server definition under its canonical keys. Zero values are unset.
type Entry struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	// Unconfined starts the command with the console's files in sight.
	Unconfined bool `json:"unconfined,omitzero"`

	URL        string            `json:"url,omitempty"`
	Transport  Transport         `json:"transport,omitempty"`
	Headers    map[string]string `json:"headers,omitempty"`
	SSLVerify  *bool             `json:"sslVerify,omitempty"`
	CACert     string            `json:"caCert,omitempty"`
	ClientCert string            `json:"clientCert,omitempty"`
	ClientKey  string            `json:"clientKey,omitempty"`
	Auth       string            `json:"auth,omitempty"`
	OAuth      OAuth             `json:"oauth,omitzero"`

	Enabled             *bool `json:"enabled,omitempty"`
	ConnectionTimeoutMs int   `json:"connectionTimeoutMs,omitzero"`
	RequestTimeoutMs    int   `json:"requestTimeoutMs,omitzero"`
	// Parallel false makes calls queue.
	Parallel *bool   `json:"supportsParallelToolCalls,omitempty"`
	Sharing  Sharing `json:"sharing,omitempty"`
	Start    string  `json:"start,omitempty"`
	// ProtocolVersion pins the MCP revision that the console offers.
	ProtocolVersion string `json:"protocolVersion,omitempty"`

	ToolFilter ToolFilter `json:"toolFilter,omitzero"`
	// Prefix overrides the prefix of exposed names; empty leaves them bare.
	Prefix   *string `json:"prefix,omitzero"`
	Approval Mode    `json:"approval,omitempty"`
	// Pin holds new and changed tools until an admin accepts them.
	Pin bool `json:"pin,omitzero"`
	// RepairSchemas gives an input schema that has no type the one that MCP requires.
	RepairSchemas bool `json:"repairSchemas,omitzero"`
	// Scope is the id of the only session that may use the server.
	Scope string `json:"scope,omitempty"`
	// LogPayloads keeps arguments and results in the call log.
	LogPayloads bool `json:"logPayloads,omitzero"`
	// Instruction says what the server is for, to people and to models.
	Instruction string `json:"instruction,omitempty"`
}

// ToolFilter picks tools by upstream name. Patterns are case-sensitive, only *
// is special, an empty Include admits everything, and Exclude wins.
type ToolFilter struct {
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// OAuth holds the settings for signing in to a server.
type OAuth struct {
	ClientID          string `json:"clientId,omitempty"`
	ClientSecret      string `json:"clientSecret,omitempty"`
	Scope             string `json:"scope,omitempty"`
	RedirectURL       string `json:"redirectUrl,omitempty"`
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	Identity          string `json:"identity,omitempty"`
	// LendTo lists the audiences, besides personal, that may use a shared login.
	LendTo []Audience `json:"lendTo,omitempty"`
	// Issuer pins an issuer that differs from its discovery URL.
	Issuer string `json:"issuer,omitempty"`
	// Resource overrides the resource parameter; empty leaves it out.
	Resource *string `json:"resource,omitzero"`
	// Registration forces "dynamic" or "metadata".
	Registration    string            `json:"registration,omitempty"`
	AuthorizeParams map[string]string `json:"authorizeParams,omitempty"`
}

// IsEnabled reports the entry's own switch, which is on unless set.
func (e *Entry) IsEnabled() bool { return e.Enabled == nil || *e.Enabled }

// Resolved is an entry made ready to connect. It holds secrets in the clear,
// so it is never shown, logged or stored.
type Resolved struct {
	// Entry has its references replaced, ~ expanded in paths, and loader and
	// interpreter hooks removed from Env.
	Entry
	Name           string
	ConnectTimeout time.Duration
	RequestTimeout time.Duration
	// Secrets are the values to scrub from anything shown about the server.
	Secrets []string
}
