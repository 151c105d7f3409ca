package config

import "mcpconsole/internal/json5"

// SkillServer stands for the skill files wherever policy names a server.
const SkillServer = "@skills"

// Skills is the document's skills section.
type Skills struct {
	Paths []string `json:"paths"`
}

func (r *reader) skills(n *json5.Node, d *Document) {
	if r.read(n, "skills", &d.Skills); r.err() == nil {
		r.check(n, "skills", "paths", namesComplaint(d.Skills.Paths))
	}
}

// Folders returns the paths, with relative ones taken from the home folder.
func (s Skills) Folders(home string) []string {
	folders := make([]string, len(s.Paths))
	for i, path := range s.Paths {
		folders[i] = fromHome(home, path)
	}
	return folders
}
