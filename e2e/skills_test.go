package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"mcpconsole/e2e/mock"
)

func writeSkill(t testing.TB, folder, name, header, body string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(folder, name), 0o700))
	must(t, os.WriteFile(filepath.Join(folder, name, "SKILL.md"), []byte("---\nname: "+name+"\n"+header+"\n---\n"+body+"\n"), 0o600))
}

func skillsIn(folders ...string) object { return object{"skills": object{"paths": folders}} }

func TestSkillsInBothModes(t *testing.T) {
	t.Parallel()
	first, second := t.TempDir(), t.TempDir()
	writeSkill(t, first, "review", "description: Review a pull request", "Check $ARGUMENTS twice.")
	writeSkill(t, first, "deploy", "description: Ship it\ndisable-model-invocation: true", "Press the button.")
	writeSkill(t, second, "review", "description: The later one", "Never read.")
	writeSkill(t, second, "unfinished", "", "No description.")
	c := startConsole(t, merged(withServers(object{"Lib": stdioMock(t, mock.Options{Library: "lib"})}), skillsIn(first, second)))
	c.await("Lib", "connected")

	stdout, stderr, _ := c.try("skill", "list")
	mustHold(t, stdout, "skill__review", "file", "Review a pull request", "skill__deploy", "mcp__lib__greet", "[who]")
	mustHold(t, stderr, "the name review is taken by "+first, "needs a description")

	for _, era := range eras {
		direct, progressive := c.connect(c.newToken("direct "+era), era), c.progressive(era, era)
		tools := toJSON(direct.toolNames())
		mustHold(t, tools, "skill__review")
		mustNotHold(t, tools, "skill__deploy")
		mustHold(t, direct.call("skill__review", object{"arguments": "PR 7"}), "Check PR 7 twice.")
		for _, cl := range []*client{direct, progressive} {
			mustHold(t, cl.result("prompts/list", nil), "skill__review", "skill__deploy", "lib__greet")
			mustHold(t, cl.result("prompts/get", toolCall("skill__deploy", object{"arguments": "now"})), `"role":"user"`, `Press the button.\n\nArguments: now`)
			mustHold(t, cl.result("prompts/get", toolCall("mcp__lib__greet", nil)), "lib greet")
			mustHold(t, cl.result("completion/complete", object{
				"ref": object{"type": "ref/prompt", "name": "skill__review"}, "argument": object{"name": "arguments", "value": ""},
			}), `"values":[]`)
		}
		mustHold(t, toJSON(progressive.search("pull request")), "skill__review")
		mustHold(t, progressive.describe("review", "greet", "skill__deploy"), "Check $ARGUMENTS twice.", `"name":"mcp__lib__greet"`, `"who"`, `"notFound":["skill__deploy"]`)
		mustHold(t, progressive.use("mcp__lib__greet", object{"who": "Ann"}), `lib greet {"who":"Ann"}`)
		mustHold(t, progressive.use("skill__deploy", nil), "error: ")
	}
}

func TestSkillFilesApplyLiveAndBeatPrompts(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	c := startConsole(t, merged(withServers(object{"lib": stdioMock(t, mock.Options{Library: "lib"})}), skillsIn(folder)))
	c.await("lib", "connected")
	cl := c.progressive("p", modern)
	cl.listen()
	mustHold(t, cl.use("greet", nil), "lib greet")

	writeSkill(t, folder, "greet", "description: Say hello", "From the file.")
	writeSkill(t, folder, "mcp__lib__confide", "description: In place of the prompt", "Also from a file.")
	eventually(t, func() error {
		return lacks(cl.use("greet", nil)+cl.use("mcp__lib__confide", nil), "From the file.", "Also from a file.")
	})
	cl.awaitHeard("notifications/prompts/list_changed")
	mustHold(t, cl.use("mcp__lib__greet", nil), "lib greet")
	mustNotHold(t, c.run("skill", "list", "--json"), `"name": "mcp__lib__confide"`)

	must(t, os.RemoveAll(filepath.Join(folder, "greet")))
	eventually(t, func() error { return lacks(cl.use("greet", nil), "lib greet") })
}

func TestSkillsPassTheGate(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	writeSkill(t, folder, "open", "description: For the team", "Open text.")
	writeSkill(t, folder, "secret", "description: For nobody", "Secret text.")
	c := startConsole(t, merged(withServers(object{"lib": stdioMock(t, mock.Options{Library: "lib"})}), skillsIn(folder), object{
		"tools":     object{"deny": []string{"skill__secret", "mcp__lib__confide"}},
		"audiences": object{"team": object{"servers": []string{"@skills"}}, "personal": object{"serverDefaults": object{"@skills": "ask"}}},
	}))
	c.await("lib", "connected")
	everything := func(cl *client) string {
		return cl.result("prompts/list", nil) + cl.call("mcp__list_tools", nil) + toJSON(cl.search("team nobody confide"))
	}
	personal, team, public := c.progressive("personal", modern), c.progressive("team", modern, object{"audience": "team"}), c.progressive("public", legacy, object{"audience": "public"})
	mustHold(t, everything(personal), "skill__open", "mcp__lib__greet")
	mustNotHold(t, everything(personal)+c.run("skill", "list"), "secret", "confide")
	mustNotHold(t, personal.describe("open", "secret"), "Open text.", "Secret text.")
	mustHold(t, personal.refusal("prompts/get", object{"name": "lib__confide"}), "not available")

	mustHold(t, team.use("open", nil), "Open text.")
	mustNotHold(t, team.describe("open")+everything(team), folder, "greet")
	mustNotHold(t, everything(public)+c.run("skill", "list", "--session", "public"), "skill__", "greet")
	for _, cl := range []*client{team, public} {
		mustHold(t, cl.use("skill__secret", nil), "not available")
		mustHold(t, cl.refusal("prompts/get", object{"name": "skill__secret"}), "not available")
	}
	mustHold(t, public.call("skill__open", nil), "not available")
}
