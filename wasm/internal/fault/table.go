package fault

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// rule gives its verdict to an error that passes its test.
type rule struct {
	Verdict
	test func(*evidence) bool
}

var (
	slow      = Verdict{Class: SlowDown, Cause: "it is rate limited or overloaded"}
	down      = Verdict{Class: Outage, Cause: "it is not answering"}
	exhausted = Verdict{Class: WaitForUser, Cause: "its quota is exhausted"}
	unpaid    = Verdict{Class: WaitForUser, Cause: "its credit or quota is used up, or billing is not set up"}
	barred    = Verdict{Class: WaitForUser, Cause: "the account may not use it"}
	unknown   = Verdict{Class: WaitForUser, Cause: "authentication failed"}
	forbidden = Verdict{Class: WaitForUser, Cause: "it refuses access", Unsure: true}
	refused   = Verdict{Class: ThisAgent, Unsure: true}
	filtered  = Verdict{Class: ThisAgent, Cause: "the provider's content filter blocked it"}
	overflow  = Verdict{Class: ThisAgent, Cause: "its context is too long for the model"}
	cutOff    = Verdict{Class: ThisAgent, Cause: "its reply was cut off at the model's output limit"}
	broken    = Verdict{Class: ThisAgent, Cause: "the provider ended its reply with an error finish"}
)

// table is read from the top, and the first rule that fits decides. Wording goes before
// status, as a 429 may be an empty account and a 400 a passing limit. Words are matched in
// lower case with every run of punctuation as one space, so they also match an error's code.
var table = []rule{
	{cutOff, kind("output-limit", "outputlength")},
	{filtered, either(kind("content-filter", "contentfilter"), refusal("moderation", "was flagged", "content filter", "content policy", "content management policy", "safety system"))},
	{refused, either(status(413), refusal("request too large", "tokens must be reduced", "reduce your message size"))},
	{refused, words("schema conversion failed", "unable to generate parser", "failed to parse grammar", "jinja exception")},

	{exhausted, both(refusal("per day", "perday", "daily", "per week", "weekly", "per month", "monthly"), words("limit", "quota", "too many", "exceeded"))},
	{exhausted, func(e *evidence) bool { return e.refuses() && e.retryAfterMs > longestBackoffMs }},
	{slow, refusal("per minute", "perminute", "per min ", "per second", "in flight", "concurren", "throttling", "servicequotaexceeded",
		"service quota", "requests per base model", "check quota", "too many tokens please wait", "并发")},
	{unpaid, refusal("insufficient quota", "insufficient balance", "insufficient credit", "insufficient funds", "credit balance", "more credits",
		"out of credits", "credits are depleted", "no credits", "billing not active", "enable billing", "billing to be enabled", "billing hard limit",
		"billing error", "payment required", "spend limit", "spending limit", "spending cap", "budget has been exceeded", "欠费", "余额不足")},
	{exhausted, refusal("usage limit", "key limit", "使用上限", "限额")},
	{barred, refusal("has been disabled", "is disabled for", "not active", "suspended", "deactivated", "access blocked", "blocked api access",
		"use case details", "ftuformnotfilled", "in your country", "territory not supported", "location is not supported", "does not have permission")},
	{unknown, either(status(401), refusal("api key not valid", "api key invalid", "api key is invalid", "api key expired", "invalid api key",
		"incorrect api key", "token expired", "token has expired", "expired token", "expiredtoken", "security token"))},

	// Google calls a limit per minute a quota, and says which it is only in the body, which v1 keeps back while it retries.
	{slow, func(e *evidence) bool {
		return e.has("quota") && (e.bare || e.has("resource exhausted") || e.status == 429 && e.saysWhen)
	}},
	{exhausted, either(status(402), kind("quota", "free-limit", "budget-limit", "go-limit", "chatgpt-limit"), refusal("quota"))},
	{overflow, either(kind("contextoverflow"), words("context length", "context window", "context size", "prompt is too long", "input is too long"))},
	{forbidden, status(403)},
	{unknown, kind("auth")},

	{slow, either(status(429, 498, 529), kind("rate-limit"), trouble("rate limit", "too many requests", "overloaded", "busy", "capacity", "high demand", "resource exhausted"))},
	{broken, either(kind("invalid-output"), func(e *evidence) bool { return e.status < 400 && e.has("finish reason error") })},
	{down, either(status(408), kind("transport", "timeout", "internal"), func(e *evidence) bool { return e.status >= 500 || e.bare })},
	{down, trouble("server error", "internal error", "unavailable", "bad gateway", "timed out", "timeout", "connect", "socket", "network", "fetch failed",
		"econn", "enotfound", "eai again")},
	{refused, func(e *evidence) bool { return e.status >= 400 }},
}

// aboutProvider tells an error without a status from one of opencode's own, such as a full disk.
var aboutProvider = kind("provider", "apierror", "unknownerror", "retry", "contextoverflow", "contentfilter", "output")

func status(codes ...int) func(*evidence) bool {
	return func(e *evidence) bool { return slices.Contains(codes, e.status) }
}

// kind tests opencode's own name for the error.
func kind(parts ...string) func(*evidence) bool {
	return func(e *evidence) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(e.kind, part) })
	}
}

func words(phrases ...string) func(*evidence) bool {
	return func(e *evidence) bool { return slices.ContainsFunc(phrases, e.has) }
}

// refusal tests the words of an error that is not the server's own fault.
func refusal(phrases ...string) func(*evidence) bool {
	return both((*evidence).refuses, words(phrases...))
}

// trouble tests the words of an error that does not blame the request.
func trouble(phrases ...string) func(*evidence) bool {
	return both(func(e *evidence) bool { return e.status < 400 || e.status >= 500 }, words(phrases...))
}

func both(first, second func(*evidence) bool) func(*evidence) bool {
	return func(e *evidence) bool { return first(e) && second(e) }
}

func either(tests ...func(*evidence) bool) func(*evidence) bool {
	return func(e *evidence) bool {
		return slices.ContainsFunc(tests, func(test func(*evidence) bool) bool { return test(e) })
	}
}

// OverflowType is opencode's name for an error that it takes for too long a context. It may be a rate limit on tokens.
const OverflowType = "ContextOverflowError"

// Unoffered is the verdict on an error that passes NoSuchModel, for an agent that has another model to try.
var Unoffered = Verdict{Class: WaitForUser, Cause: "it does not offer the model"}

var noSuchModel = either(status(404), kind("modelnotfound", "model-not-found"), refusal("model not found", "modelnotfound", "no such model", "unknown model",
	"invalid model", "not a valid model", "unsupported model", "model is not supported", "model not supported", "model does not exist", "model unavailable",
	"model is unavailable", "model is not available", "model identifier is invalid", "decommissioned"))

// NoSuchModel reports whether an error says that the provider, or opencode, does not have the model.
func NoSuchModel(fault *hostabi.Fault) bool { return noSuchModel(read(fault)) }
