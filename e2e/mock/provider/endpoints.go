package provider

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

func secret() string { return "canary" + rand.Text() }

func (p *Provider) metadata(w http.ResponseWriter, r *http.Request) {
	document := object{
		"issuer": p.issuer(r), "authorization_endpoint": base(r) + "/authorize", "token_endpoint": base(r) + "/token",
		"revocation_endpoint": base(r) + "/revoke", "code_challenge_methods_supported": []string{"S256"},
		"client_id_metadata_document_supported": p.quirks.Documents, "authorization_response_iss_parameter_supported": true,
	}
	if p.quirks.Registration != http.StatusUnprocessableEntity {
		document["registration_endpoint"] = base(r) + "/register"
	}
	if p.quirks.Slack {
		document["token_endpoint_auth_methods_supported"] = []string{"client_secret_post"}
	}
	answer(w, http.StatusOK, document)
}

func (p *Provider) register(w http.ResponseWriter, r *http.Request) {
	p.counts["register"]++
	var wish struct {
		Name      string   `json:"client_name"`
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&wish) != nil || p.quirks.Registration != 0 {
		http.Error(w, wish.Name+" is not on the list", cmp.Or(p.quirks.Registration, http.StatusBadRequest))
		return
	}
	id, client := rand.Text(), Client{secret(), wish.Redirects[0]}
	p.registered[id] = client
	answer(w, http.StatusCreated, object{"client_id": id, "client_secret": client.Secret, "token_endpoint_auth_method": "client_secret_basic"})
}

func (p *Provider) client(id string) Client { return cmp.Or(p.quirks.Clients[id], p.registered[id]) }

func (p *Provider) rightResource(r *http.Request) bool {
	want := *cmp.Or(p.quirks.Resource, new(base(r)))
	return r.FormValue("resource") == want && r.Form.Has("resource") == (want != "")
}

// authorize approves at once, as the user that the query names.
func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	q, client := &p.quirks, p.client(r.FormValue("client_id"))
	if client.RedirectURI == "" || client.RedirectURI != r.FormValue("redirect_uri") {
		http.Error(w, "unknown client or redirect URI", http.StatusBadRequest)
		return
	}
	scope := r.FormValue("scope")
	if q.Slack {
		scope = r.FormValue("user_scope")
	}
	back := url.Values{"state": {r.FormValue("state")}, "iss": {p.issuer(r)}}
	switch {
	case q.Deny != "":
		back.Set("error", q.Deny)
		back.Set("error_description", "<b>not today</b>")
	case !p.rightResource(r):
		back.Set("error", "invalid_target")
	case scope == "" || q.Slack && r.Form.Has("scope"):
		back.Set("error", "invalid_scope")
	default:
		back.Set("code", rand.Text())
		granted := slices.DeleteFunc(strings.Fields(scope), func(s string) bool { return s == q.Withheld })
		p.codes[back.Get("code")] = &token{grant: &grant{
			user: cmp.Or(r.FormValue("user"), "someone"), client: r.FormValue("client_id"), scope: strings.Join(granted, " "),
			challenge: r.FormValue("code_challenge"), redirectURI: client.RedirectURI,
		}}
	}
	http.Redirect(w, r, client.RedirectURI+"?"+back.Encode(), http.StatusFound)
}

// authenticate returns the id of the client, if it has proved itself.
func (p *Provider) authenticate(r *http.Request) string {
	id, password, basic := r.BasicAuth()
	password, _ = url.QueryUnescape(password) // as RFC 6749 has clients encode it
	if !basic {
		id, password = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	if client := p.client(id); client.RedirectURI == "" || client.Secret != password || basic && p.quirks.Slack {
		return ""
	}
	return id
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	q, event, t := &p.quirks, "exchange", p.codes[r.FormValue("code")]
	if r.FormValue("grant_type") == "refresh_token" {
		event, t = "refresh", p.refresh[r.FormValue("refresh_token")]
	}
	p.counts[event]++
	if hold := q.Hold; hold != nil && event == "refresh" {
		p.mu.Unlock()
		<-hold
		p.mu.Lock()
	}
	var failure string
	switch client := p.authenticate(r); {
	case q.Refusal != "":
		failure = q.Refusal
	case client == "":
		failure = "invalid_client"
	case !p.rightResource(r):
		failure = "invalid_target"
	case t == nil || t.revoked || t.client != client,
		event == "exchange" && (t.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) || t.redirectURI != r.FormValue("redirect_uri")):
		failure = "invalid_grant"
	case t.spent:
		p.counts["reuse"]++
		t.revoked, failure = true, "invalid_grant"
	}
	switch {
	case failure != "" && q.Slack:
		answer(w, http.StatusOK, object{"ok": false, "error": failure})
	case failure != "":
		answer(w, http.StatusBadRequest, object{"error": failure})
	case q.Slack && event == "exchange":
		answer(w, http.StatusOK, object{"ok": true, "authed_user": p.issue(t)})
	default:
		answer(w, http.StatusOK, p.issue(t))
	}
}

// issue spends a code or a refresh token on new tokens.
func (p *Provider) issue(from *token) object {
	from.spent = true
	access, refresh, lifetime := secret(), secret(), cmp.Or(p.quirks.Lifetime, 3600)
	p.access[access] = &token{grant: from.grant, expires: time.Now().Add(time.Duration(lifetime) * time.Second)}
	tokens := object{"access_token": access, "token_type": "bearer", "expires_in": lifetime, "scope": from.scope}
	if !p.quirks.NoRefresh {
		p.refresh[refresh], tokens["refresh_token"] = &token{grant: from.grant}, refresh
	}
	return tokens
}

func (p *Provider) revoke(w http.ResponseWriter, r *http.Request) {
	p.counts["revoke"]++
	if p.authenticate(r) == "" {
		answer(w, http.StatusUnauthorized, object{"error": "invalid_client"})
	} else if t := cmp.Or(p.refresh[r.FormValue("token")], p.access[r.FormValue("token")]); t != nil {
		t.revoked = true
	}
}
