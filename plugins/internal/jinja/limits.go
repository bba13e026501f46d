package jinja

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

const (
	maxSource    = 32 << 20
	maxVariables = maxMemory / 2
	maxOutput    = 16 << 20
	maxSteps     = 1_000_000
	// maxFrames of the Go stack allow about a hundred nested macro calls.
	maxFrames = 2000
)

// meter counts one rendering's loop turns, macro calls and includes.
type meter struct{ steps int }

func (m *meter) step() {
	m.steps++
	if m.steps > maxSteps {
		panic(fmt.Sprintf("it takes more than %d steps", maxSteps))
	}
	var frame [1]uintptr
	if m.steps%16 == 0 && runtime.Callers(maxFrames, frame[:]) > 0 {
		panic("it recurses too deeply")
	}
}

// tags returns gonja's tags, with a step at the head of each body that can be
// entered more than once.
func (m *meter) tags() *exec.ControlStructureSet {
	set := exec.NewControlStructureSet(map[string]parser.ControlStructureParser{}).Update(structures.All)
	for _, name := range []string{"for", "macro", "block"} {
		parse, _ := set.Get(name)
		_ = set.Replace(name, func(p, args *parser.Parser) (nodes.ControlStructure, error) {
			first := args.Current()
			tag, err := parse(p, args)
			if err != nil {
				return nil, err
			}
			var body *nodes.Wrapper
			switch tag := tag.(type) {
			case *structures.ForControlStructure:
				body = tag.BodyWrapper
			case *structures.MacroControlStructure:
				body = tag.Wrapper
			default:
				body = p.Template.Blocks[first.Val]
			}
			toll := &nodes.ControlStructureBlock{Location: first, ControlStructure: &turnstile{m, first}}
			body.Nodes = append([]nodes.Node{toll}, body.Nodes...)
			return tag, nil
		})
	}
	return set
}

type turnstile struct {
	meter *meter
	at    *tokens.Token
}

func (t *turnstile) Position() *tokens.Token { return t.at }
func (t *turnstile) String() string          { return "step" }

func (t *turnstile) Execute(*exec.Renderer, *nodes.ControlStructureBlock) error {
	t.meter.step()
	return nil
}

// numbers replaces gonja's range, which has no bound and leaks a goroutine
// when it is not read to its end.
func (m *meter) numbers(_ *exec.Evaluator, params *exec.VarArgs) ([]any, error) {
	bounds := []int{0, 0, 1}
	given := bounds
	if len(params.Args) == 1 {
		given = bounds[1:]
	}
	for i, arg := range params.Args {
		if i >= len(given) || !arg.IsInteger() {
			return nil, errors.New("range takes one to three integers")
		}
		given[i] = arg.Integer()
	}
	list := []any{}
	for n, stop, stride := bounds[0], bounds[1], bounds[2]; (stride > 0 && n < stop) ||
		(stride < 0 && n > stop); n += stride {
		m.step()
		list = append(list, n)
	}
	return list, nil
}

type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxOutput {
		panic(fmt.Sprintf("its output is larger than %d MiB", maxOutput>>20))
	}
	return b.text.Write(p)
}
