package config

import "slices"

// Audience is how far a session is trusted.
type Audience string

// The audiences, most trusted first.
const (
	Personal Audience = "personal"
	Team     Audience = "team"
	Public   Audience = "public"
)

// Mode says whether a call runs by itself, waits for a person or is refused.
type Mode string

// The approval modes, loosest first. The empty Mode is unset.
const (
	ModeAllow  Mode = "allow"
	ModeAuto   Mode = "auto"
	ModeAsk    Mode = "ask"
	ModePrompt Mode = "prompt"
	ModeDeny   Mode = "deny"
)

// Stricter returns the mode that asks more. Any is stricter than the unset one.
func Stricter(a, b Mode) Mode {
	if slices.Index(modes, b) > slices.Index(modes, a) {
		return b
	}
	return a
}

// The built-in roles, and the agent that always exists.
const (
	RoleAdmin    = "admin"
	RoleMember   = "member"
	DefaultAgent = "default"
)

// Policy is the document's tools, audiences, agents and roles sections. The
// three audiences, both built-in roles and the default agent are always present.
type Policy struct {
	Tools     ToolRules                  `json:"tools,omitzero"`
	Audiences map[Audience]AudienceRules `json:"audiences,omitempty"`
	Agents    map[string]Agent           `json:"agents,omitempty"`
	Roles     map[string]Role            `json:"roles,omitempty"`
}

// ToolRules picks tools by exposed name, in any case. An empty Allow admits
// whatever the profile does, and Deny wins.
type ToolRules struct {
	// Profile is "minimal", "coding", "messaging", "full" or unset.
	Profile   string   `json:"profile,omitempty"`
	Allow     []string `json:"allow,omitempty"`
	AlsoAllow []string `json:"alsoAllow,omitempty"`
	Deny      []string `json:"deny,omitempty"`
	// Sandbox is read in the top-level tools section only.
	Sandbox Sandbox `json:"sandbox,omitzero"`
}

// Sandbox is the extra gate for sandboxed sessions.
type Sandbox struct {
	// Mode is "off" (the default), "non-main" or "all".
	Mode  string       `json:"mode,omitempty"`
	Tools SandboxTools `json:"tools,omitzero"`
}

// SandboxTools admits nothing unless Allow or AlsoAllow names it.
type SandboxTools struct {
	Allow     []string `json:"allow,omitempty"`
	AlsoAllow []string `json:"alsoAllow,omitempty"`
	Deny      []string `json:"deny,omitempty"`
}

// AudienceRules is what one audience may reach.
type AudienceRules struct {
	// Mode is "all" or "allowlist". Personal defaults to all, the others to allowlist.
	Mode    string   `json:"mode,omitempty"`
	Servers []string `json:"servers,omitempty"`
	// Grants lists upstream tool names by server. An absent server grants
	// every tool, and an empty list none.
	Grants map[string][]string `json:"grants,omitempty"`
	// Approval is the default mode; ServerDefaults overrides it by server, and
	// ToolOverrides by "server/tool" or "server__tool".
	Approval       Mode            `json:"approval,omitempty"`
	ServerDefaults map[string]Mode `json:"serverDefaults,omitempty"`
	ToolOverrides  map[string]Mode `json:"toolOverrides,omitempty"`
}

// Agent is a named set of servers and tool rules.
type Agent struct {
	// Servers nil means every server, and empty none.
	Servers []string  `json:"servers,omitzero"`
	Tools   ToolRules `json:"tools,omitzero"`
	// Disclosure is the mode of the sessions that choose none. Unset means Direct.
	Disclosure Disclosure `json:"disclosure,omitempty"`
	// Dir and Workspace are searched, in that order, for an mcp-config.yaml.
	Dir       string `json:"dir,omitempty"`
	Workspace string `json:"workspace,omitempty"`
}

// Role caps what a user's sessions may be given.
type Role struct {
	Audience Audience `json:"audience,omitempty"`
	// Tools lists exposed names or patterns. Nil means every tool, and empty none.
	Tools []string `json:"tools,omitzero"`
}

// Disclosure says how a session is offered its tools.
type Disclosure string

const (
	// Direct lists every tool with its schema.
	Direct Disclosure = "direct"
	// Progressive lists three tools that find, describe and use the others.
	Progressive Disclosure = "progressive"
)
