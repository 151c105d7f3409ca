package foreign

import (
	"fmt"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

func TestExportsHoldNoSecretAndReadBack(t *testing.T) {
	from := open(`{env: {K: "canary-env"}, tools: {deny: ["f__rm", "web/get.mail"]}, mcp: {servers: {
		files: {command: "run", prefix: "f", args: ["--token", "canary-arg", "$${X}"], approval: "ask", toolFilter: {include: ["r*", "ls"]},
			env: {A: "canary-typed", B: "${secret:files.B}", C: "${K}", D: "${UNSET:-canary-default-value}", E: "${file:/run/key}", PORT: 80}},
		web: {url: "https://u:canary-url@w.test/mcp", headers: {Authorization: "Bearer ${secret:files.B}"}, auth: "oauth", oauth: {clientId: "id", clientSecret: "${secret:c}"}},
		refused: {command: "run", approval: "deny"}, private: {command: "run", scope: "session"}, broken: {command: "run", tolFilter: {}},
	}}}`)
	for _, format := range []string{OpenClaw, Common} {
		exported := must(Export(from.doc, format))
		if all := fmt.Sprint(exported); strings.Contains(all, "canary") || strings.Contains(all, "secret:") || strings.Contains(all, config.Mask) {
			t.Errorf("%s gives away too much: %s", format, all)
		}
		mentions(t, exported.Variables, "{FILES_B the secret files.B}")
		mentions(t, exported.Notes, "private is left out")

		back := open(config.Empty)
		plan := back.take(File{Text: exported.Text}, Choices{})
		equal(t, []any{plan.Format.ID, plan.Added}, []any{format, 3})
		equal(t, back.doc.Server("web").Entry.Transport, config.StreamableHTTP)
		equal(t, back.doc.Server("files").Entry.Args, []string{"--token", "${FILES_ARGS}", "$${X}"})
		for _, denied := range [][2]string{{"files", "rm"}, {"files", "cp"}, {"web", "get.mail"}, {"refused", "ls"}} {
			equal(t, back.decide("", denied[0], denied[1]), policy.Deny)
		}
		equal(t, back.decide("", "web", "ls"), policy.Allow)
	}
	_, err := Export(from.doc, "xml")
	mentions(t, err, "openclaw or mcpServers")
}
