// Which requests `--model` selects, and whose quota a request counts against.
import { nameOfModel, type LaneSummary, type ModelName } from '../../session/lane-summary.js';
import { withoutProvider } from './model-names.js';

/** Kimi records the protocol and not the vendor. But an alias is `<provider>/<model>`, as in `kimi-code/k3`. */
export const providerOf = (model: ModelName | undefined): string | undefined =>
  (model?.alias ?? nameOfModel(model))?.split('/', 1)[0];

/** Says, for each of a lane's models, whether it is selected. */
export type ModelChoice = (lane: Pick<LaneSummary, 'models'>) => boolean[];

/** A name is a model's, an alias or a provider's, in any case. With no names, every request is selected. */
export function chooseModels(names: readonly string[] = []): ModelChoice {
  const wanted = new Set(names.map((name) => name.toLowerCase()));
  const isWanted = (model: ModelName): boolean =>
    [model.requested, model.served, model.alias, model.alias && withoutProvider(model.alias), providerOf(model)].some(
      (name) => name !== undefined && wanted.has(name.toLowerCase()),
    );
  return ({ models }) => {
    // A limit can be hit with no record of the request. It is taken for the lane's model, if that is beyond doubt.
    const named = models.filter((model) => providerOf(model) !== undefined);
    const isAllWanted = named.length > 0 && named.every(isWanted);
    return models.map((model) => wanted.size === 0 || isAllWanted || isWanted(model));
  };
}
