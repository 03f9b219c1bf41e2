import { attempt } from "../state/notices";
import type { Session } from "../state/session";

export function ModelChoice({ session, disabled }: { session: Session; disabled: boolean }) {
  const state = session.state.value;
  if (!state) return null;
  const models = session.models.value;
  const levels = session.thinkingLevels.value;

  async function set(setter: "setModel" | "setThinking", select: HTMLSelectElement, before: string): Promise<void> {
    const change = session.command((client, sessionId) => client[setter]({ sessionId, value: select.value }));
    if (!(await attempt("The setting was not changed", change))) select.value = before;
  }

  return (
    <>
      <select
        aria-label="Model"
        value={state.model}
        disabled={disabled}
        onChange={({ currentTarget }) => set("setModel", currentTarget, state.model)}
      >
        {!models.some(({ id }) => id === state.model) && <option value={state.model}>{state.modelLabel ?? state.model}</option>}
        {models.map(({ id, label }) => (
          <option value={id}>{label}</option>
        ))}
      </select>
      {levels.length > 1 && (
        <select
          aria-label="Thinking level"
          title="Thinking level"
          value={state.thinking}
          disabled={disabled}
          onChange={({ currentTarget }) => set("setThinking", currentTarget, state.thinking)}
        >
          {[...new Set([...levels, state.thinking])].map((level) => (
            <option value={level}>{level}</option>
          ))}
        </select>
      )}
    </>
  );
}
