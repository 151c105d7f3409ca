package foreign

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

var (
	remoteProgram = regexp.MustCompile(`^mcp-remote(@[\w.^~-]+|\.cmd)?$`)
	launcherWord  = regexp.MustCompile(`^(npx|bunx|pnpx|pnpm|yarn|dlx|cmd|/c|-y|--yes|-q|--quiet)(\.cmd|\.exe)?$`)
	callbackPort  = regexp.MustCompile(`^\d+$`)
	// ownVariable is escaped too where the source leaves it for mcp-remote to fill in.
	ownVariable = regexp.MustCompile(`\$?\$\{(\w+)\}`)

	remoteTransports = map[string]config.Transport{"http-only": config.StreamableHTTP, "sse-only": config.SSE}
)

// unwrapRemote replaces the mcp-remote bridge by the server that it leads to.
func (s *Server) unwrapRemote() {
	words := append([]string{s.Entry.Command}, s.Entry.Args...)
	base := func(word string) string { return strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))) }
	start := slices.IndexFunc(words, func(word string) bool {
		return !launcherWord.MatchString(word) && !launcherWord.MatchString(base(word)) && word != "/C"
	})
	if start < 0 || !remoteProgram.MatchString(words[start]) && (start > 0 || !remoteProgram.MatchString(base(words[0]))) {
		return
	}
	direct := &Server{Entry: s.Entry.Clone()}
	e := &direct.Entry
	e.Command, e.Args, e.Env, e.Cwd, e.Transport, e.Headers = "", nil, nil, "", "", nil
	unused := maps.Clone(s.Entry.Env)
	understood := direct.remoteOptions(words[start+1:], func(header string) string {
		return ownVariable.ReplaceAllStringFunc(header, func(whole string) string {
			name := ownVariable.FindStringSubmatch(whole)[1]
			if value, defined := s.Entry.Env[name]; defined {
				delete(unused, name)
				return value
			}
			return "${" + name + "}"
		})
	})
	e.CACert = unused["NODE_EXTRA_CA_CERTS"]
	if delete(unused, "NODE_EXTRA_CA_CERTS"); !understood || len(unused) > 0 || e.Validate() != nil {
		s.note("It still goes through mcp-remote, which has an option or a variable here that the console has nothing for.")
		return
	}
	s.Entry, s.deny = *e, append(s.deny, direct.deny...)
	s.Notes = slices.DeleteFunc(s.Notes, func(note string) bool { return strings.Contains(note, "$${…}") })
	s.note("mcp-remote is not needed: the console connects to its address directly.")
}

// remoteOptions reads mcp-remote's arguments, and reports whether it knew them all.
func (s *Server) remoteOptions(args []string, expand func(string) string) bool {
	e := &s.Entry
	for len(args) > 0 {
		word := args[0]
		switch args = args[1:]; {
		case slices.Contains([]string{"--allow-http", "--debug", "--silent"}, word), e.URL != "" && callbackPort.MatchString(word):
			continue
		case e.URL == "" && !strings.HasPrefix(word, "-"):
			e.URL = word
			continue
		case len(args) == 0:
			return false
		}
		value := args[0]
		switch args = args[1:]; word {
		case "--header":
			name, content, _ := strings.Cut(value, ":")
			if e.Headers == nil {
				e.Headers = map[string]string{}
			}
			e.Headers[strings.TrimSpace(name)] = expand(strings.TrimSpace(content))
		case "--transport":
			e.Transport = remoteTransports[value]
		case "--ignore-tool":
			s.deny = append(s.deny, value)
		case "--resource":
			e.OAuth.Resource = &value
		case "--static-oauth-client-info":
			var client map[string]string
			if json.Unmarshal([]byte(value), &client) != nil {
				return false
			}
			e.Auth, e.OAuth.ClientID, e.OAuth.ClientSecret = config.AuthOAuth, client["client_id"], client["client_secret"]
		case "--host", "--auth-timeout":
		default:
			return false
		}
	}
	return true
}
