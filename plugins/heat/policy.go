package heat

import (
	"context"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// A policy's mailbox holds its properties. That of an AutoScalingGroup, which is
// named by the group's id and has no URL, holds its node, size, bounds and
// cooldown, and these.
const (
	// quietUntil is when the cooldown ends, in milliseconds since 1970.
	quietUntil = "quiet_until"
	// owedCooldown is the length of the cooldown that follows the present scaling.
	owedCooldown = "owed_cooldown"
)

func createPolicy(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	p := call.Self.Properties
	if p["min_adjustment_step"] != nil && p["adjustment_type"] != "percent_change_in_capacity" {
		return plugins.Fatalf("resource %q: min_adjustment_step goes only with percent_change_in_capacity", call.Self.Node)
	}
	if group, err := signals.ReadMailbox(ctx, value.Text(p["auto_scaling_group_id"])); err != nil {
		return err
	} else if group["node"] == nil {
		return plugins.Fatalf("resource %q: its auto_scaling_group_id is no AutoScalingGroup of this deployment",
			call.Self.Node)
	}
	url, err := openOwn(ctx, call, signals, policyReceiver)
	if err != nil {
		return err
	}
	maps.Copy(call.Self.Runtime, value.Map{plan.ResourceID: uuidOf(call.Self), "alarm_url": url, "signal_url": url})
	return putMailbox(ctx, signals, uuidOf(call.Self), p)
}

var adjustmentTypes = map[any]string{
	"ChangeInCapacity":        "change_in_capacity",
	"ExactCapacity":           "exact_capacity",
	"PercentChangeInCapacity": "percent_change_in_capacity",
}

// createAWSPolicy makes a policy whose reference is its URL.
func createAWSPolicy(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	p, made := call.Self.Properties, call.Self.Runtime
	call.Self.Properties = value.Map{
		"auto_scaling_group_id": p["AutoScalingGroupName"],
		"scaling_adjustment":    p["ScalingAdjustment"],
		"adjustment_type":       adjustmentTypes[p["AdjustmentType"]],
		"cooldown":              p["Cooldown"],
		"min_adjustment_step":   p["MinAdjustmentStep"],
	}
	err := createPolicy(ctx, call, signals)
	made[plan.ResourceID], made["AlarmUrl"] = made["alarm_url"], made["alarm_url"]
	return err
}

// publishGroup tells the policies how an AutoScalingGroup stands after a change.
func publishGroup(ctx context.Context, call *plugins.Call, size int) error {
	signals, err := signalsOf(call)
	if err != nil {
		return err
	}
	name, p := value.Text(call.Self.Runtime[plan.ResourceID]), call.Self.Properties
	return signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
		before := boxes.Get(name)
		group := value.Map{
			"node": string(call.Self.Node), "size": int64(size), "min_size": p["min_size"], "max_size": p["max_size"],
			"cooldown": p["cooldown"], quietUntil: before[quietUntil],
		}
		owed := before[owedCooldown]
		if before == nil { // Heat counts a group's creation as a scaling
			owed = p["cooldown"]
		}
		if owed != nil {
			group[quietUntil] = time.Now().Add(secondsOf(owed)).UnixMilli()
		}
		boxes.Put(name, group)
		return nil
	})
}

func receiveAtPolicy(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	alarm, err := readSignal(signal)
	if err != nil {
		return plugins.Answer{}, err
	}
	policy := boxes.Get(signal.Mailbox)
	name := value.Text(policy["auto_scaling_group_id"])
	group := boxes.Get(name)
	if group == nil {
		return plugins.Answer{}, fmt.Errorf("the group is not installed: %w", plugins.ErrNotNow)
	}
	size, _ := group["size"].(int64)
	wanted := adjusted(size, policy, group)
	if !isAlarm(alarm) || wanted == size {
		return plugins.Answer{Body: map[string]any{"from": size, "to": size}}, nil
	}
	if until, _ := group[quietUntil].(int64); time.Now().Before(time.UnixMilli(until)) {
		return plugins.Answer{}, fmt.Errorf("the group's cooldown lasts until %s: %w",
			time.UnixMilli(until).UTC().Format(time.RFC3339), plugins.ErrNotNow)
	}
	cooldown := policy["cooldown"]
	if cooldown == nil {
		cooldown = group["cooldown"]
	}
	group[owedCooldown], group[quietUntil] = cooldown, time.Now().Add(secondsOf(cooldown)).UnixMilli()
	boxes.Put(name, group)
	return plugins.Answer{
		Body:     map[string]any{"from": size, "to": wanted},
		Workflow: "scale", Parameters: value.Map{"scalable_entity_name": group["node"], "delta": wanted - size},
	}, nil
}

// isAlarm is false when Aodh tells that an alarm is over, or lacks data.
func isAlarm(body map[string]any) bool {
	for _, key := range []string{"current", "state"} {
		if state, stated := body[key].(string); stated {
			return state == "alarm" || state == "ALARM"
		}
	}
	return true
}

// adjusted returns the size that a policy asks for, within the group's bounds.
func adjusted(size int64, policy, group value.Map) int64 {
	amount := floatOf(policy["scaling_adjustment"])
	wanted := float64(size) + math.Trunc(amount)
	switch policy["adjustment_type"] {
	case "exact_capacity":
		wanted = amount
	case "percent_change_in_capacity":
		change := math.Abs(float64(size) * amount / 100)
		if change < 1 {
			change = math.Ceil(change)
		}
		wanted = float64(size) + math.Copysign(max(math.Floor(change), floatOf(policy["min_adjustment_step"])), amount)
	}
	return int64(min(max(wanted, floatOf(group["min_size"])), floatOf(group["max_size"])))
}
