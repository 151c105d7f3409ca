package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpconsole/internal/config"
)

type fataler interface {
	Fatalf(format string, args ...any)
}

// load reads a document, and gives its servers their prefixes.
func load(t fataler, text string) (*Rules, []*Server) {
	doc, err := config.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	var servers []*Server
	for _, s := range doc.Servers {
		if len(s.Problems) > 0 {
			t.Fatalf("%v in %s", s.Problems, text)
		}
		servers = append(servers, &Server{Name: s.Name, Entry: &s.Entry})
	}
	AssignPrefixes(servers)
	return &Rules{Enabled: doc.Enabled, Policy: doc.Policy}, servers
}

func (s *Server) tool(name string) *Target {
	return &Target{Server: s, Name: name, Exposed: s.Expose(name)}
}

// scene is one question about the tool read_file of the server "My Files".
type scene struct {
	mcp, entry, rest string
	subject          Subject
	target           Target
}

func (c scene) decide(t *testing.T) Decision {
	rules, servers := load(t, fmt.Sprintf(`{mcp: {servers: {"My Files": {command: "x", %s}}, %s}, %s}`, c.entry, c.mcp, c.rest))
	s, target := c.subject, c.target
	s.SessionID, s.Role, s.Agent = "s1", cmp.Or(s.Role, config.RoleAdmin), cmp.Or(s.Agent, config.DefaultAgent)
	s.Audience, s.Posture = cmp.Or(s.Audience, config.Personal), cmp.Or(s.Posture, Full)
	target.Server, target.Name = servers[0], cmp.Or(target.Name, "read_file")
	target.Exposed = servers[0].Expose(target.Name)
	return Decide(rules, &s, &target)
}

func TestLayers(t *testing.T) {
	team, research := Subject{Audience: config.Team}, Subject{Agent: "research"}
	prompt := Target{Name: "prompts_get", Prompt: "confide"}
	for name, c := range map[string]struct {
		scene
		deniedBy Layer
	}{
		"a new server is open to personal":  {},
		"and closed to team":                {scene{subject: team}, LayerAudience},
		"and to public":                     {scene{subject: Subject{Audience: config.Public}}, LayerAudience},
		"an unknown audience is public":     {scene{subject: Subject{Audience: "root"}}, LayerAudience},
		"master switch":                     {scene{mcp: `enabled: false`}, LayerServer},
		"disabled server":                   {scene{entry: `enabled: false`}, LayerServer},
		"own scope":                         {scene{entry: `scope: "s1"`}, ""},
		"another's scope":                   {scene{entry: `scope: "s2"`}, LayerServer},
		"withheld":                          {scene{target: Target{Withheld: "No."}}, LayerServer},
		"include":                           {scene{entry: `toolFilter: {include: ["read_*"]}`}, ""},
		"include is case-sensitive":         {scene{entry: `toolFilter: {include: ["Read_*"]}`}, LayerFilter},
		"include takes upstream names":      {scene{entry: `toolFilter: {include: ["my-files__*"]}`}, LayerFilter},
		"exclude wins":                      {scene{entry: `toolFilter: {include: ["read_file"], exclude: ["*_file"]}`}, LayerFilter},
		"only * is special":                 {scene{entry: `toolFilter: {exclude: ["read_fil?", "read.file"]}`}, ""},
		"empty allowTools is all":           {scene{entry: `allowTools: [], denyTools: []`}, ""},
		"denyTools wins":                    {scene{entry: `allowTools: ["read_file"], denyTools: ["read_file"]`}, LayerFilter},
		"include hides utility tools":       {scene{entry: `allowed_tools: ["read_*"]`, target: prompt}, LayerFilter},
		"exclude singles out a prompt":      {scene{entry: `blocked_tools: ["confide"]`, target: prompt}, LayerFilter},
		"deny singles out a prompt":         {scene{rest: `tools: {deny: ["my-files__confide"]}`, target: prompt}, LayerTools},
		"minimal":                           {scene{rest: `tools: {profile: "minimal"}`}, LayerTools},
		"allow cannot undo minimal":         {scene{rest: `tools: {profile: "minimal", allow: ["*"]}`}, LayerTools},
		"alsoAllow extends minimal":         {scene{rest: `tools: {profile: "minimal", alsoAllow: ["group:plugins"]}`}, ""},
		"alsoAllow alone narrows nothing":   {scene{rest: `tools: {alsoAllow: ["other__*"]}`}, ""},
		"coding":                            {scene{rest: `tools: {profile: "coding"}`}, ""},
		"messaging":                         {scene{rest: `tools: {profile: "messaging"}`}, ""},
		"empty allow is all":                {scene{rest: `tools: {profile: "full", allow: []}`}, ""},
		"allow in any case":                 {scene{rest: `tools: {allow: ["MY-FILES__Read_*"]}`}, ""},
		"allow with a slash":                {scene{rest: `tools: {allow: ["my files/read_file"]}`}, ""},
		"allow of something else":           {scene{rest: `tools: {allow: ["other__*"]}`}, LayerTools},
		"allow needs the real prefix":       {scene{entry: `prefix: "f"`, rest: `tools: {allow: ["my-files__*"]}`}, LayerTools},
		"deny wins":                         {scene{rest: `tools: {allow: ["*"], alsoAllow: ["*"], deny: ["my-files__*"]}`}, LayerTools},
		"deny bundle-mcp":                   {scene{rest: `tools: {deny: ["bundle-mcp"]}`}, LayerTools},
		"deny by the raw name":              {scene{rest: `tools: {deny: ["My Files__*"]}`}, LayerTools},
		"deny outlives a new prefix":        {scene{entry: `prefix: ""`, rest: `tools: {deny: ["my-files__read_file"]}`}, LayerTools},
		"deny outlives a hashed name":       {scene{rest: `tools: {deny: ["my-files__a-b"]}`, target: Target{Name: "a.b"}}, LayerTools},
		"agent's servers":                   {scene{rest: `agents: {Research: {servers: ["my files"]}}`, subject: research}, ""},
		"agent with no servers":             {scene{rest: `agents: {research: {servers: []}}`, subject: research}, LayerAgent},
		"agent's deny":                      {scene{rest: `agents: {research: {tools: {deny: ["*read*"]}}}`, subject: research}, LayerAgent},
		"another agent's deny":              {scene{rest: `agents: {research: {tools: {deny: ["*"]}}}`}, ""},
		"agent cannot undo a deny":          {scene{rest: `tools: {deny: ["*"]}, agents: {default: {tools: {alsoAllow: ["*"]}}}`}, LayerTools},
		"missing agent":                     {scene{subject: research}, LayerAgent},
		"audience of all":                   {scene{rest: `audiences: {team: {mode: "All"}}`, subject: team}, ""},
		"absent grants are every tool":      {scene{rest: `audiences: {team: {servers: ["my files"]}}`, subject: team}, ""},
		"empty grants are none":             {scene{rest: `audiences: {team: {servers: ["my files"], grants: {"MY FILES": []}}}`, subject: team}, LayerAudience},
		"a grant":                           {scene{rest: `audiences: {team: {servers: ["*"], grants: {"My Files": ["read_file"]}}}`, subject: team}, ""},
		"a grant without the server":        {scene{rest: `audiences: {team: {grants: {"My Files": ["read_file"]}}}`, subject: team}, LayerAudience},
		"grants also bind mode all":         {scene{rest: `audiences: {personal: {grants: {"My Files": ["other"]}}}`}, LayerAudience},
		"a member is capped at team":        {scene{subject: Subject{Role: config.RoleMember}}, LayerAudience},
		"a role can raise the cap":          {scene{rest: `roles: {member: {audience: "personal"}}`, subject: Subject{Role: config.RoleMember}}, ""},
		"role's list":                       {scene{rest: `roles: {admin: {tools: ["my-files__read_file"]}}`}, ""},
		"role's star":                       {scene{rest: `roles: {admin: {tools: ["*"]}}`}, ""},
		"role's empty list":                 {scene{rest: `roles: {admin: {tools: []}}`}, LayerRole},
		"missing role":                      {scene{rest: `audiences: {public: {mode: "all"}}`, subject: Subject{Role: "gone"}}, LayerRole},
		"sandbox admits nothing by default": {scene{rest: `tools: {sandbox: {mode: "all"}}`}, LayerSandbox},
		"sandbox allow":                     {scene{rest: `tools: {sandbox: {mode: "all", tools: {allow: ["bundle-mcp"]}}}`}, ""},
		"sandbox alsoAllow":                 {scene{rest: `tools: {sandbox: {mode: "all", tools: {alsoAllow: ["my-files__*"]}}}`}, ""},
		"sandbox deny wins":                 {scene{rest: `tools: {sandbox: {mode: "all", tools: {allow: ["*"], deny: ["*_file"]}}}`}, LayerSandbox},
		"non-main spares the main session":  {scene{rest: `tools: {sandbox: {mode: "non-main"}}`}, ""},
		"non-main binds another agent":      {scene{rest: `tools: {sandbox: {mode: "non-main"}}, agents: {research: {}}`, subject: research}, LayerSandbox},
		"non-main binds another audience":   {scene{rest: `tools: {sandbox: {mode: "non-main"}}, audiences: {team: {mode: "all"}}`, subject: team}, LayerSandbox},
		"a session's own sandbox flag":      {scene{subject: Subject{Sandboxed: true}}, LayerSandbox},
		"server switched off":               {scene{subject: Subject{Off: map[Switch]bool{{Server: "my files"}: true}}}, LayerSession},
		"tool switched off":                 {scene{subject: Subject{Off: map[Switch]bool{{"my files", "read_file"}: true}}}, LayerSession},
		"another tool switched off":         {scene{subject: Subject{Off: map[Switch]bool{{"my files", "other"}: true}}}, ""},
		"a prompt's override outlives one of prompts_get": {
			scene{rest: `audiences: {personal: {toolOverrides: {"my files/prompts_get": "allow", "my files/confide": "deny"}}}`, target: prompt}, LayerApproval,
		},
	} {
		d := c.decide(t)
		if denied := d.Verdict == Deny; denied != (c.deniedBy != "") || denied && d.Layer != c.deniedBy || d.Verdict == Ask || d.Reason == "" {
			t.Errorf("%s: got %+v, want a denial by %q", name, d, c.deniedBy)
		}
	}
}

// outcome names a decision as the mode that it amounts to.
func outcome(d Decision) string {
	if d.EveryTime {
		return "prompt"
	}
	return string(d.Verdict)
}

func TestModesAndPostures(t *testing.T) {
	yes, no := new(true), new(false)
	// Each expectation is for these tools in turn: read-only, harmless, unmarked, and destructive though read-only.
	tools := []Target{{ReadOnly: yes}, {Destructive: no, OpenWorld: no}, {Destructive: no}, {ReadOnly: yes, Destructive: yes}}
	for _, c := range []struct {
		server, audience string
		posture          Posture
		want             string
	}{
		{"", ``, Full, "allow allow allow allow"},
		{"", ``, Workspace, "allow allow ask ask"},
		{"", ``, Guarded, "allow ask ask ask"},
		{"", ``, ReadOnly, "allow deny deny deny"},
		{"auto", ``, Full, "allow allow ask ask"},
		{"ask", ``, Full, "ask ask ask ask"},
		{"Approval", ``, Full, "ask ask ask ask"},
		{"prompt", ``, Full, "prompt prompt prompt prompt"},
		{"deny", ``, Full, "deny deny deny deny"},
		// An explicit mode replaces what workspace and guarded would ask.
		{"approve", ``, Guarded, "allow allow allow allow"},
		{"Auto", ``, Workspace, "allow allow allow allow"},
		{"auto", ``, Guarded, "allow allow ask ask"},
		{"", `serverDefaults: {"my files": "allow"}`, Guarded, "allow allow allow allow"},
		{"", `toolOverrides: {"My Files/read_file": "allow"}`, Guarded, "allow allow allow allow"},
		// An audience's default never does, and nothing loosens read-only.
		{"", `approval: "allow"`, Guarded, "allow ask ask ask"},
		{"", `approval: "auto"`, Guarded, "allow ask ask ask"},
		{"", `approval: "allow"`, Workspace, "allow allow ask ask"},
		{"", `approval: "prompt"`, Guarded, "prompt prompt prompt prompt"},
		{"", `approval: "deny"`, Guarded, "deny deny deny deny"},
		{"allow", `toolOverrides: {"My Files/read_file": "allow"}`, ReadOnly, "allow deny deny deny"},
		{"ask", ``, ReadOnly, "ask deny deny deny"},
		// Tool override, else server default, else default.
		{"", `approval: "deny", serverDefaults: {"My Files": "ask"}`, Full, "ask ask ask ask"},
		{"", `serverDefaults: {"My Files": "deny"}, toolOverrides: {"my-files__READ_file": "allow"}`, Full, "allow allow allow allow"},
		{"", `approval: "ask", toolOverrides: {"My Files/other": "allow"}`, Full, "ask ask ask ask"},
		{"", `toolOverrides: {"My Files/read_file": "allow", "my-files__read_file": "ask"}`, Full, "ask ask ask ask"},
		// The stricter of that and the server's holds.
		{"prompt", `toolOverrides: {"My Files/read_file": "allow"}`, Full, "prompt prompt prompt prompt"},
		{"allow", `approval: "ask"`, Full, "ask ask ask ask"},
		// A pattern only tightens, and gives way to the tool's own key.
		{"", `approval: "ask", toolOverrides: {"My Files/*": "allow"}`, Full, "ask ask ask ask"},
		{"", `toolOverrides: {"My Files/*": "allow"}`, Guarded, "allow ask ask ask"},
		{"", `toolOverrides: {"My Files/read_*": "prompt"}`, Full, "prompt prompt prompt prompt"},
		{"", `toolOverrides: {"My Files/*": "deny", "My Files/read_file": "allow"}`, Full, "allow allow allow allow"},
	} {
		var got []string
		for _, tool := range tools {
			s := scene{entry: `approval: "` + c.server + `"`, rest: `audiences: {personal: {` + c.audience + `}}`, subject: Subject{Posture: c.posture}, target: tool}
			got = append(got, outcome(s.decide(t)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestShutOut(t *testing.T) {
	for rest, want := range map[string]string{
		``:                                                         "",
		`tools: {deny: ["files__*"]}`:                              `tools.deny has "files__*"`,
		`tools: {deny: ["group:plugins"]}`:                         "tools.deny",
		`tools: {deny: ["files__a*"]}`:                             "",
		`tools: {profile: "minimal"}`:                              "minimal",
		`tools: {allow: ["other__*"]}`:                             "tools.allow",
		`tools: {sandbox: {mode: "all"}}`:                          "sandboxed",
		`agents: {default: {servers: []}}`:                         "no agent",
		`agents: {default: {servers: []}, other: {}}`:              "",
		`audiences: {personal: {mode: "allowlist"}}`:               "no audience",
		`audiences: {personal: {grants: {files: []}}}`:             "no audience",
		`audiences: {personal: {serverDefaults: {files: "deny"}}}`: "no audience",
		`roles: {admin: {tools: []}, member: {tools: ["x__*"]}}`:   "no role",
	} {
		rules, servers := load(t, `{mcp: {servers: {files: {command: "x"}}}, `+rest+`}`)
		if got := rules.ShutOut(servers[0]); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", rest, got, want)
		}
	}
}

func TestPrefixes(t *testing.T) {
	// A want that ends in - is followed by a hash.
	for _, c := range []struct{ names, want []string }{
		{[]string{"Outlook Graph", "1st", "é", strings.Repeat("x", 40)}, []string{"outlook-graph", "mcp-1st", "mcp---", strings.Repeat("x", 30)}},
		{[]string{"a.b", "a-b", "a b", "MCP", "skill"}, []string{"a-b-", "a-b", "a-b-", "mcp-", "skill-"}},
		{[]string{"git@00000001", "git", "web@00000001"}, []string{"git-", "git", "web"}},
		{[]string{"web@00000001", "web@00000002"}, []string{"web-", "web-"}},
		{[]string{"git", "git__x@00000001", "git_@00000001", "a__b", "a@00000001"}, []string{"git", "git-x", "git-", "a__b", "a-"}},
	} {
		for i, s := range named(c.names) {
			if hashed := strings.HasSuffix(c.want[i], "-") && len(s.Prefix) == len(c.want[i])+8; !hashed && s.Prefix != strings.TrimSuffix(c.want[i], "-") ||
				!strings.HasPrefix(s.Prefix+"-", c.want[i]) {
				t.Errorf("%q among %q gets %q, want %q", s.Name, c.names, s.Prefix, c.want[i])
			}
		}
	}
}

func named(names []string) (servers []*Server) {
	for _, name := range names {
		servers = append(servers, &Server{Name: name, Entry: &config.Entry{}})
	}
	AssignPrefixes(servers)
	return servers
}

func TestDoubts(t *testing.T) {
	for rest, want := range map[string][]string{
		`tools: {allow: ["outlook-graph__*", "bundle-mcp", "down__x"], deny: ["Outlook Graph__send"]}`: nil,
		`tools: {allow: ["Outlook Graph__*"]}`:                                                         {"tools.allow", "outlook-graph__*"},
		`tools: {deny: ["outlook_graph__send"]}`:                                                       {"tools.deny", "outlook-graph__send"},
		`tools: {deny: ["mcp__outlook-graph__sned"]}`:                                                  {"tools.deny", "outlook-graph__send"},
		`tools: {deny: ["send"]}`:                                                                      {"tools.deny", "outlook-graph__send"},
		`tools: {deny: ["outlook-graph"]}`:                                                             {"tools.deny", "outlook-graph__*"},
		`tools: {sandbox: {tools: {allow: ["exec"]}}}`:                                                 {"tools.sandbox.tools.allow", ""},
		`roles: {member: {tools: ["mcp_outlook-graph_send"]}}`:                                         {"roles.member.tools", "outlook-graph__send"},
		`agents: {a: {servers: ["outlook-graph"]}}`:                                                    {"agents.a.servers", "Outlook Graph"},
		`audiences: {team: {grants: {"Outlook Graph": ["outlook-graph__send"]}}}`:                      {"audiences.team.grants.Outlook Graph", "send"},
		`audiences: {team: {toolOverrides: {"outlok graph/send": "deny"}}}`:                            {"audiences.team.toolOverrides", "outlook-graph__send"},
	} {
		rules, servers := load(t, `{mcp: {servers: {"Outlook Graph": {command: "x"}, down: {command: "x"}}}, `+rest+`}`)
		var got []string
		for _, d := range rules.Doubts([]Listed{{servers[0], []*Target{servers[0].tool("send")}}, {servers[1], nil}}) {
			got = append(got, d.Path, d.Meant)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", rest, got, want)
		}
	}
}

func TestPermissions(t *testing.T) {
	for _, c := range []struct {
		before string
		change Permission
		want   string
	}{
		{``, Permission{Grant: []string{"a1"}}, "a1"},
		{`grants: {s: ["b"]}`, Permission{Grant: []string{"a1"}}, "a1"},
		{``, Permission{Every: true}, "a1 a2 b later"},
		{``, Permission{Snapshot: true, Revoke: []string{"b"}}, ""},
		{`servers: ["S"]`, Permission{Grant: []string{"a1"}}, "a1 a2 b later"},
		{`servers: ["S"]`, Permission{Snapshot: true}, "a1 a2 b"},
		{`servers: ["S"]`, Permission{Revoke: []string{"a*"}}, "b"},
		{`servers: ["S"], grants: {S: ["a*"]}`, Permission{Revoke: []string{"a1"}, Grant: []string{"b"}}, "a2 b"},
		{`servers: ["S"], grants: {S: ["a1"]}`, Permission{Revoke: []string{"a1"}}, ""},
		{`servers: ["S"], grants: {S: ["a1"]}`, Permission{Close: true}, ""},
		{`mode: "all"`, Permission{Close: true}, ""},
		{`servers: ["*"]`, Permission{Close: true, Grant: []string{"b"}}, "b"},
		{`mode: "all", toolOverrides: {s__b: "deny"}`, Permission{Modes: map[string]config.Mode{"b": "", "a1": "deny"}}, "a2 b later"},
		{`mode: "all", serverDefaults: {S: "allow"}`, Permission{Approval: new(config.ModeDeny)}, ""},
	} {
		rules, servers := load(t, `{mcp: {servers: {s: {command: "x"}}}, audiences: {team: {`+c.before+`}}}`)
		s, team := servers[0], rules.Audiences[config.Team]
		if err := c.change.Apply(&team, s, []*Target{s.tool("a1"), s.tool("a2"), s.tool("b"), s.tool("*")}); err != nil {
			t.Fatal(err)
		}
		rules.Audiences[config.Team] = team
		got := slices.DeleteFunc([]string{"a1", "a2", "b", "later"}, func(name string) bool { return DecideFor(rules, config.Team, s.tool(name)).Verdict == Deny })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: the team gets %q", c, got)
		}
	}
}
