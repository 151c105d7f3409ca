package config

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func concealed(text string) Concealed {
	return Conceal([]byte(text), nil, func(secret string) string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(secret))) })
}

func TestConcealHidesSecretsAndRevealRestoresEveryByte(t *testing.T) {
	members := []string{
		`env: {TOKEN: 'hunter2hunter2'}`, `headers: {Authorization: "Bearer hunter2\u0041"}`, `url: "https://u:hunter2@h/x?api_key=hunter2b&a=1"`,
		`args: ["--token", "hunter2"]`, "// password: \"hunter2\"\r\n a: 1", `b: "` + Mask + `"`, `c: ]`, `d: "é•"`,
		`e: "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"`,
	}
	rapid.Check(t, func(t *rapid.T) {
		text := "{\n" + strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(members), rapid.ID).Draw(t, "members"), ",\n") + ",\nlast: 1}"
		c := concealed(text)
		if strings.Contains(c.Text, "hunter2") || strings.Count(c.Text, "\n") != strings.Count(text, "\n") || !strings.HasSuffix(c.Text, "last: 1}") {
			t.Fatalf("shown as %s", c.Text)
		}
		if back, err := c.Reveal(c.Text); err != nil || string(back) != text {
			t.Fatalf("came back as %s (%v)", back, err)
		}
	})
}

func TestRevealRefusesADamagedMask(t *testing.T) {
	c := concealed("{\nenv: {TOKEN: 'hunter2'}}")
	for _, edited := range []string{strings.Replace(c.Text, "•", "", 1), strings.Replace(c.Text, halfMask, halfMask+"0", 1)} {
		if _, err := c.Reveal(edited); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%s gave %v", edited, err)
		}
	}
}
