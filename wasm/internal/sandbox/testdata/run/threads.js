// --- the options of attempts
await agent('a', { retries: 2, timeoutMs: 1.5, fallbackModels: ['m', 'n'], once: true, detail: true })
await agent('b', { retries: 0, timeoutMs: 0, fallbackModels: [], once: 'yes', detail: false })
await agent('c', { retries: Infinity, timeoutMs: Infinity, fallbackModels: [...'abcdefghijk'] })
//> call "a" Retries=2 TimeoutMs=2 FallbackModels=[m n] Once=true Detail=true
//> call "b" TimeoutMs=-1 Once=true
//> warning agent()'s option retries is lowered to its limit of 10.
//> warning agent()'s option fallbackModels is cut to its limit of 10 entries.
//> call "c" Retries=10 TimeoutMs=-1 FallbackModels=[a b c d e f g h i j]
//> returned

// --- a value that does not fit is ignored
await agent('a', { detail: 'high', retries: '3', thread: {}, fork: true, timeoutMs: -1, fallbackModels: 'm', once: 0 })
await agent('b', { retries: 1.5, thread: '', fallbackModels: ['m', null] })
//> warning agent()'s option detail is ignored: it must be true or false, but is a string.
//> warning agent()'s option retries is ignored: it must be a whole number, 0 or more, but is a string.
//> warning agent()'s option thread is ignored: it must be a thread's name…but is an object.
//> warning agent()'s option fork is ignored: …but is true.
//> warning agent()'s option timeoutMs is ignored: …but is -1.
//> warning agent()'s option fallbackModels is ignored: …but is a string.
//> warning agent()'s option once is ignored: …but is 0.
//> call "a"
//> warning …retries…but is 1.5.
//> warning …thread…but is empty.
//> warning …fallbackModels…but is an array.
//> call "b"
//> returned

// --- turns and forks keep the first turn's settings
await agent('a', { thread: 't', model: 'm', effort: 'low', agentType: 'x', tools: ['read', 'grep'], isolation: 'worktree', label: 'l', retries: 1 })
await agent('b', { thread: 't', model: 'm', tools: ['grep', 'read'] })
await agent('c', { fork: 't', thread: 'u' })
await agent('d', { fork: 'u' })
//> call "a" Label=l Model=m Effort=low AgentType=x Narrow=true Tools=[read grep] Worktree=true Thread=t Retries=1
//> call "b" Model=m Effort=low AgentType=x Narrow=true Tools=[read grep] Worktree=true Thread=t
//> call "c" Model=m Effort=low AgentType=x Narrow=true Tools=[read grep] Worktree=true Thread=u Fork=t
//> call "d" Model=m Effort=low AgentType=x Narrow=true Tools=[read grep] Worktree=true Fork=u
//> returned

// --- what a thread refuses
const quiet = () => {}
await agent('a', { fork: 'explore' }).catch(quiet) //! refused 7 TypeError: agent() cannot fork "explore": this workflow has no such thread. Call agent(prompt, { thread: "explore" }) first.
await agent('a', { thread: 'explore', model: 'm' })
await agent('b', { fork: 'explor' }).catch(quiet) //! refused 7 …Did you mean "explore"?
await agent('b', { fork: 'other' }).catch(quiet) //! refused 7 …Its threads are: explore.
await agent('b', { fork: 'explore', thread: 'explore' }).catch(quiet) //! refused 7 …has already had a turn…
await agent('b', { thread: 'explore', model: 'n' }).catch(quiet) //! refused 7 TypeError: agent() asks for model "n", but the thread "explore" keeps its first turn's, which is "m"; …
await agent('b', { fork: 'explore', effort: 'max' }).catch(quiet) //! refused 7 …effort "max"…which is the default; …
await agent('b', { fork: 'explore', agentType: 'x' }).catch(quiet) //! refused 7 …agentType "x"…
await agent('b', { fork: 'explore', tools: [] }).catch(quiet) //! refused 7 …tools []…
await agent('b', { fork: 'explore', isolation: 'worktree' }).catch(quiet) //! refused 7 …isolation "worktree"…
await agent('c', { fork: 'explore', isolation: 'none' })
//> call "a" Model=m Thread=explore
//> call "c" Model=m Fork=explore
//> returned

// --- a first turn that the engine refuses starts no thread
await agent('broke', { thread: 't', model: 'm' }).catch(() => {}) //! refused 7 BudgetExhaustedError: spent
await agent('a', { fork: 't' }).catch(() => {}) //! refused 7 …no such thread…
await agent('a', { thread: 't', model: 'n' })
//> call "broke" Model=m Thread=t
//> call "a" Model=n Thread=t
//> returned

// --- no two workflows share a thread
await agent('a', { thread: 't' })
await agent('a', { thread: 'talker/t' })
for (const given of [undefined, undefined, 1]) await workflow('talker', given)
//> call "a" Thread=t
//> call "a" Thread=talker/t
//> load talker
//> call "a" Thread=talker/t' Workflow=talker
//> call "b" Fork=talker/t' Workflow=talker
//> load talker
//> call "a" Thread=talker#2/t Workflow=talker
//> call "b" Fork=talker#2/t Workflow=talker
//> load talker
//> call "a" Thread=talker@…/t Workflow=talker
//> call "b" Fork=talker@…/t Workflow=talker
//> returned
