//! What a model is told of each tool.

use super::parameter::Parameter;
use super::{Effect, Tool, handlers};

pub static ALL: [Tool; 7] = [
    Tool {
        name: "remember",
        title: "Remember a fact",
        description: "Save one fact, decision or correction for later sessions. Write a sentence \
            that makes sense alone, with the reason if there is one. Saving the same text twice stores it once. \
            Do not save secrets, or what the code itself already says.",
        effect: Effect::Adds,
        parameters: &[
            Parameter("text", "The fact."),
            Parameter("source", "Where it came from, in a word or two."),
            Parameter(
                "replaces",
                "The ID of an older memory that this one makes untrue.",
            ),
        ],
        run: handlers::remember,
    },
    Tool {
        name: "recall",
        title: "Search memory",
        description: "Search the notes, past sessions and saved facts by keyword, best first. Each hit \
            has an ID, a date and the file it is in. Long hits are shortened; show gives one in full.",
        effect: Effect::Reads,
        parameters: &[
            Parameter(
                "query",
                "Plain words, a question or a file's path. There is no search syntax.",
            ),
            Parameter("limit", "How many hits: 10 if absent, 25 at most."),
            Parameter("agent", "Only what this agent recorded or learnt."),
            Parameter("session", "Only what this session recorded."),
            Parameter("since", "Only from this date on, as YYYY-MM-DD."),
            Parameter(
                "until",
                "Only up to and including this date, as YYYY-MM-DD.",
            ),
            Parameter(
                "kind",
                "Only this kind: fact, session, commit, user, assistant or error.",
            ),
            Parameter(
                "origin",
                "Only facts of this origin: stated, agent, curated, inferred, counted or imported.",
            ),
            Parameter("branch", "Only what was said or done on this branch."),
            Parameter(
                "file",
                "Only the work that changed this file, and the facts that name it.",
            ),
            Parameter("tag", "Only facts with this tag."),
        ],
        run: handlers::recall,
    },
    Tool {
        name: "show",
        title: "Show one memory",
        description: "Read one memory in full, marked with >, and what was written just before and after it. \
            Given a session's name from the briefing, read that session's card.",
        effect: Effect::Reads,
        parameters: &[Parameter(
            "id",
            "An ID such as #P-4K7QX2MD, or a session's name.",
        )],
        run: handlers::show,
    },
    Tool {
        name: "learn",
        title: "Teach an agent",
        description: "Add a short lesson (about 120 characters) to one agent's own memory, which that agent is \
            given whenever it starts. For a fact that every session needs, use remember instead.",
        effect: Effect::Adds,
        parameters: &[
            Parameter("agent", "The agent's name, such as code-reviewer."),
            Parameter("text", "The lesson."),
            Parameter(
                "type",
                "One of architecture, pattern, guideline, domain, strategy, mistake, integration, performance, context.",
            ),
        ],
        run: handlers::learn,
    },
    Tool {
        name: "forget",
        title: "Forget a memory",
        description: "Take a memory that is wrong, or that the user wants gone, out of search, context and the \
            notes, with what was made from it. If a newer fact takes its place, use remember with replaces \
            instead. Give IDs, a session or a value. A purge that would change many items is refused; only the \
            user can force it.",
        effect: Effect::Removes,
        parameters: &[
            Parameter("id", "An ID from recall or context, such as #P-4K7QX2MD."),
            Parameter("ids", "Several IDs, to forget together."),
            Parameter("session", "Forget everything in the session of this name."),
            Parameter(
                "value",
                "Erase these exact characters from every file, for good, such as a leaked key.",
            ),
            Parameter(
                "purge",
                "Also erase its text from every file, for good. For secrets and personal data.",
            ),
            Parameter("dry_run", "List what would change, and change nothing."),
        ],
        run: handlers::forget,
    },
    Tool {
        name: "context",
        title: "Get a briefing",
        description: "Get a briefing: curated notes, saved facts and the latest sessions. Useful at \
            the start of a task, unless such a briefing is already in the conversation.",
        effect: Effect::Reads,
        parameters: &[
            Parameter(
                "query",
                "The task at hand; adds the best search hits for it.",
            ),
            Parameter("agent", "Adds this agent's own memory."),
            Parameter(
                "session",
                "Adds this session's goal, open questions and decisions.",
            ),
            Parameter(
                "handover",
                "To take over unfinished work: adds what the user said, the plan, the open to-dos and failures of that session, or of this branch's latest.",
            ),
            Parameter(
                "budget",
                "The most bytes to return: 8000 if absent, 20000 at most.",
            ),
        ],
        run: handlers::context,
    },
    Tool {
        name: "list",
        title: "List facts or sessions",
        description: "List the saved facts that are in force, or one line for each past session, newest first. Use it \
            when the user asks what is remembered, or to find the ID of a fact to replace or forget.",
        effect: Effect::Reads,
        parameters: &[
            Parameter("kind", "fact, session or commit: fact if absent."),
            Parameter("text", "Only what has all of these words."),
            Parameter(
                "origin",
                "Only facts of this origin: stated, agent, curated, inferred, counted or imported.",
            ),
            Parameter("branch", "Only what belongs to this branch."),
            Parameter(
                "file",
                "Only the facts that name this file, or the sessions that changed it.",
            ),
            Parameter("limit", "How many: 25 if absent, 50 at most."),
            Parameter("cursor", "Go on from where an earlier answer ended."),
        ],
        run: handlers::list,
    },
];
