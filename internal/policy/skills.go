package policy

import (
	"cmp"
	"strings"
)

// SkillName is the name that one of the server's prompts has as a skill.
func (s *Server) SkillName(prompt string) string {
	prefix := cmp.Or(s.Prefix, NaturalPrefix(s.Name))
	return strings.ToLower(join("mcp", join(prefix, strings.Join(strings.Fields(prompt), "-"))))
}
