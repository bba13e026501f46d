package drawing

import (
	"fmt"
	"strings"
)

// notation is how one language spells a picture. The fields with verbs are formats.
type notation struct {
	head, tail           string
	box, frame, frameEnd string
	arrow, labelledArrow string
	lineBreak            string
	escape               *strings.Replacer
}

var mermaid = notation{
	head: "flowchart TD\n", box: `%s["%s"]`, frame: `subgraph %s["%s"]`, frameEnd: "end",
	arrow: "%s --> %s", labelledArrow: `%[1]s -->|"%[3]s"| %[2]s`, lineBreak: "<br>",
	escape: strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "\n", " "),
}

var dot = notation{
	head: "digraph {\n  node [shape=box]\n", tail: "}\n", box: `%s [label="%s"]`,
	frame: `subgraph cluster_%s { label="%s"`, frameEnd: "}",
	arrow: "%s -> %s", labelledArrow: `%s -> %s [label="%s"]`, lineBreak: `\n`,
	escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " "),
}

// Mermaid writes the picture as a Mermaid flowchart.
func (p Picture) Mermaid() string { return mermaid.write(p) }

// DOT writes the picture for Graphviz.
func (p Picture) DOT() string { return dot.write(p) }

func (n notation) write(p Picture) string {
	var out strings.Builder
	out.WriteString(n.head)
	n.writeBoxes(&out, p.Boxes, "  ")
	for _, arrow := range p.Arrows {
		if arrow.Label == "" {
			fmt.Fprintf(&out, "  "+n.arrow+"\n", arrow.From, arrow.To)
		} else {
			fmt.Fprintf(&out, "  "+n.labelledArrow+"\n", arrow.From, arrow.To, n.escape.Replace(arrow.Label))
		}
	}
	return out.String() + n.tail
}

func (n notation) writeBoxes(out *strings.Builder, boxes []*Box, indent string) {
	for _, box := range boxes {
		lines := make([]string, len(box.Lines))
		for i, line := range box.Lines {
			lines[i] = n.escape.Replace(line)
		}
		label := strings.Join(lines, n.lineBreak)
		if len(box.Boxes) == 0 {
			fmt.Fprintf(out, indent+n.box+"\n", box.ID, label)
			continue
		}
		fmt.Fprintf(out, indent+n.frame+"\n", box.ID, label)
		n.writeBoxes(out, box.Boxes, indent+"  ")
		out.WriteString(indent + n.frameEnd + "\n")
	}
}
