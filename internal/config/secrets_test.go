package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/internal/fault"
)

// leaky has a canary wherever people put secrets.
const leaky = `{
  env: { ANY: "CANARY1", vars: { OTHER: "CANARY2" } },
  provider: { apiKey: "CANARY3" },
  mcp: { servers: {
    local: {
      command: "run",
      args: ["--api-key", "CANARY4", "--password=CANARY5 x", "-e", "GH_TOKEN=CANARY6", "--header", "Authorization: Bearer CANARY7",
        "postgres://me:CANARY8@db/x", '{"apiKey":"CANARY9"}', "/srv/docs", "--max-tokens", "200000", "http://auth:8080/x"],
      env: { ANY: "CANARY10", PORT: 8080, ROOT: "/srv/data", REF: "${secret:local.REF}", DB: "pg://me:CANARY11@${HOST}/x", OR: "${X:-CANARY12}" },
    },
    remote: {
      url: "https://a.test/s/CANARY0123456789abcdef/mcp?team=red&api_key=CANARY13&v=2",
      headers: ["X-Org: CANARY14", "Authorization: Bearer ${TOKEN}"],
    },
    held: { url: "https://a.test", header: { X: "CANARY15" }, oauth: { clientSecret: "CANARY16" } },
    // old: { command: "x", env: { ANY: "CANARY17" }, headers: ["X-Org: CANARY18"], args: ["-y", "--token",
    //   "CANARY19", "--password", "CANARY20"] },
    /* token: CANARY21, and CANARY10 is the one in use */
  } },
}`

func TestNothingShownHoldsASecret(t *testing.T) {
	d := mustParse(t, leaky)
	shown := []string{string(MaskText(d.Text)), string(MaskText([]byte(strings.ReplaceAll(leaky, "CANARY10 is", "") + "}")))}
	for _, s := range d.Servers {
		shown = append(shown, string(s.Raw), s.Entry.Target(), fmt.Sprint(s.Entry.Masked(), s.Problems, s.Warnings))
	}
	for _, text := range shown {
		if strings.Contains(text, "CANARY") {
			t.Errorf("a secret shows in %s", text)
		}
	}
	mustParse(t, shown[0])
	for _, harmless := range []string{"/srv/docs", "200000", "auth:8080", "PORT: 8080", "/srv/data", "${secret:local.REF}", "Bearer ${TOKEN}", `// old: { command: "x"`} {
		mentions(t, shown[0], harmless)
	}
	equal(t, d.Server("remote").Entry.Target(), "https://a.test/s/"+Mask+"/mcp?team=red&api_key="+Mask+"&v=2")
}

func TestUnmasked(t *testing.T) {
	previous := Entry{Command: "x", Args: []string{"--token", "one", "--secret", "two"}, Env: map[string]string{"K": "three"}}
	form := previous.Masked()
	form.Args = []string{"-v", "--secret", Mask, "--token", Mask}
	got, err := form.Unmasked(previous)
	equal(t, err, nil)
	equal(t, got, Entry{Command: "x", Args: []string{"-v", "--secret", "two", "--token", "one"}, Env: previous.Env})

	for field, e := range map[string]Entry{
		"env.K":       {Env: map[string]string{"K": Mask + "x"}},
		"env.RENAMED": {Env: map[string]string{"RENAMED": Mask}},
		"args":        {Args: []string{"--token", Mask, "--token", Mask}},
	} {
		_, err := e.Unmasked(previous)
		equal(t, fault.From(err).Field, field)
	}
}

func TestExtractSecrets(t *testing.T) {
	e, secrets := Entry{
		URL: "https://a.test/?key=one", Args: []string{"--token", "${secret:my%2Eapp.args}", "--token", "two"},
		Headers: map[string]string{"X-API-Key": "three", "Auth": "Bearer ${T}"},
		Env:     map[string]string{"DEBUG": "true", "PORT": "80", "REGION": "eu"},
		OAuth:   OAuth{ClientSecret: "four"},
	}.ExtractSecrets("My.App", []string{"env.REGION"})
	equal(t, secrets, map[string]string{
		"my%2Eapp.url": "one", "my%2Eapp.args.2": "two", "my%2Eapp.X-API-Key": "three", "my%2Eapp.oauth.clientSecret": "four",
	})
	equal(t, e.URL, "https://a.test/?key=${secret:my%2Eapp.url}")
	equal(t, e.Env, map[string]string{"DEBUG": "true", "PORT": "80", "REGION": "eu"})
}

func TestExtractingAndMaskingLoseNothing(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"--token", "=", "key=", "$", "{", "}", "$${", "${V}", "${NONE:-", "longenough", " ", "Bearer ", "https://u:", "@h/", "?", "&", `"`, ":", "é", "~/", "1",
	}), 0, 7), func(parts []string) string { return strings.Join(parts, "") })
	values := rapid.MapOfN(rapid.SampledFrom([]string{"A", "args", "args.2", "TOKEN", "a|b"}), text, 0, 3)
	d := mustParse(t, Empty)
	rapid.Check(t, func(t *rapid.T) {
		e := Entry{Command: "x", Args: rapid.SliceOfN(text, 0, 4).Draw(t, "args"), Env: values.Draw(t, "env"), Headers: values.Draw(t, "headers")}
		if back, err := e.Masked().Unmasked(e); err != nil || !reflect.DeepEqual(back, e) {
			t.Fatalf("unmasking gave %+v (%v)", back, err)
		}
		moved, secrets := e.ExtractSecrets(rapid.String().Draw(t, "server"), nil)
		src := Sources{Getenv: lookupIn(map[string]string{"V": "v"}), Secret: lookupIn(secrets)}
		want, err := d.Resolve("a", e, src)
		if err != nil {
			return
		}
		if got, err := d.Resolve("a", moved, src); err != nil || !reflect.DeepEqual(got.Entry, want.Entry) {
			t.Fatalf("%+v with %q resolved to %+v (%v), want %+v", moved, secrets, got, err, want)
		}
		saved, _ := PutServer([]byte(Empty), "a", moved)
		if names := SecretNames(saved); !slices.Equal(names, slices.Sorted(maps.Keys(secrets))) {
			t.Fatalf("%s mentions %q, want those of %q", saved, names, secrets)
		}
	})
}
