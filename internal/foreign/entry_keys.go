package foreign

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

// leftOut are the keys that the console has nothing for, with what follows from that.
var leftOut = [][2]string{
	{"envFile", "envFile is not read; add its variables to the server's environment."},
	{"headersHelper", "headersHelper is not run; add the headers that it prints."},
	{"http_headers_helper", "http_headers_helper is not run; add the headers that it prints."},
	{"authProviderType", "authProviderType is left out; give the server a header, or sign in to it."},
	{"autoApprove", "autoApprove is left out; the console's own policy says which calls ask first."},
	{"alwaysAllow", "alwaysAllow is left out; the console's own policy says which calls ask first."},
}

// commonKeys rewrites the keys that several formats share.
func (r *reading) commonKeys(s *Server, n *json5.Node) error {
	if r.Format.ID == own && text(n.Get("scope")) != "" {
		return errors.New("it was added for one session of the other console")
	}
	take(n, "scope", "gallery", "version", "name", "icon", "dev", "required")
	if isKind(n.Get("command"), json5.Array) && len(n.Get("command").Children) > 0 {
		words := slices.Concat(n.Get("command").Children, children(n.Get("args")))
		put(n, words[1:], "args")
		put(n, words[0], "command")
	}
	key, unit := r.Format.timeout, r.Format.unit
	if key == "" && has(n, "autoApprove", "alwaysAllow") { // Cline and its forks
		key, unit = requestKey, second
	}
	for _, left := range leftOut {
		if value := take(n, left[0]); text(value) != "" || len(children(value)) > 0 {
			s.note("%s", left[1])
		}
	}
	if is(take(n, "trust"), "true") && !has(n, "approval") {
		put(n, config.ModeAllow, "approval")
		s.note("trust is true, so a chat runs its tools without asking, unless an audience's rules ask.")
	}
	r.includeLists(s, n)
	r.signIn(s, n)
	if key != "" {
		return duration(n, take(n, "timeout"), key, unit)
	}
	return nil
}

// duration stores a timeout in milliseconds, unless the entry has it so already.
func duration(n, value *json5.Node, key string, unit float64) error {
	if !isSet(value) || has(n, key) {
		return nil
	}
	count, err := strconv.ParseFloat(strings.TrimSpace(value.Text), 64)
	if err != nil || !(count >= 0) || math.IsInf(count, 0) {
		return fmt.Errorf("%s must be a number", value.Key)
	}
	put(n, int(min(math.Ceil(count*unit), math.MaxInt32)), key)
	return nil
}

var includeKeys = [][]string{
	{"toolFilter", "include"}, {"allowTools"}, {"allowedTools"}, {"allowed_tools"}, {"includeTools"}, {"enabledTools"}, {"enabled_tools"}, {"tools"},
}

// includeLists keeps a list that admits nothing from admitting everything.
func (r *reading) includeLists(s *Server, n *json5.Node) {
	for _, at := range includeKeys {
		list, key := n.Get(at...), strings.Join(at, ".")
		if !isKind(list, json5.Array) || len(list.Children) == 0 && key == "allowTools" { // GoClaw's "all"
			continue
		}
		list.Children = slices.DeleteFunc(list.Children, func(name *json5.Node) bool {
			pattern := r.Format.exact && strings.Contains(name.Text, "*")
			if pattern {
				s.note("%s has %s, which is left out: %s takes no patterns there.", key, name.Text, r.Format.Label)
			}
			return pattern
		})
		if len(list.Children) == 0 {
			n.Remove(at...)
			put(n, []string{"*"}, "toolFilter", "exclude")
			s.note("%s admits no tool, so none is exposed.", key)
		}
	}
}

// signIn keeps the OAuth settings that are about the server, and not about the other client.
func (r *reading) signIn(s *Server, n *json5.Node) {
	if cursor := n.Get("auth"); isKind(cursor, json5.Object) {
		take(n, "auth")
		put(n, cursor.Get("CLIENT_ID"), "oauth", "clientId")
		put(n, cursor.Get("CLIENT_SECRET"), "oauth", "clientSecret")
		put(n, cursor.Get("scopes"), "oauth", "scopes")
	}
	oauth := n.Get("oauth")
	if r.Format.section == "mcp.servers" {
		return
	} else if !isKind(oauth, json5.Object) || is(oauth.Get("enabled"), "false") {
		take(n, "oauth")
		return
	}
	if scopes := take(oauth, "scopes"); scopes != nil {
		put(oauth, strings.Join(r.list(scopes), " "), "scope")
	}
	if take(oauth, "enabled", "callbackPort", "callback_port", "callback_url", "redirectUri", "redirect_uri"); has(oauth, "clientId", "client_id") {
		s.note("Its OAuth app knows the other program's redirect URI. Add the console's at the provider, or give that one as oauth.redirectUrl.")
	}
	if anyCase(n, "headers", "Authorization") == nil && !has(n, "command") {
		put(n, config.AuthOAuth, "auth")
	}
}
