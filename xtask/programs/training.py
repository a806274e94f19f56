"""Trains with DDP over gloo. The argument names the rank whose data loader is slow."""

import sys
import time

import torch
import torch.distributed as dist

STEPS = 12


class Data(torch.utils.data.Dataset):
    def __len__(self):
        return STEPS

    def __getitem__(self, index):
        time.sleep(0.08 if dist.get_rank() == int(sys.argv[1]) else 0.002)
        return torch.full((32,), float(index + dist.get_rank()))


torch.manual_seed(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
layers = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
model = torch.nn.parallel.DistributedDataParallel(layers)
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
for batch in torch.utils.data.DataLoader(Data()):
    optimiser.zero_grad()
    model(batch).square().mean().backward()
    optimiser.step()

second = dist.new_group([0, 1])
gathered, parcel, share = [torch.zeros(5), torch.zeros(5)], torch.ones(7) * rank, torch.zeros(2)
dist.all_gather(gathered, torch.ones(5) * rank, group=second)
dist.reduce_scatter_tensor(share, torch.ones(4))
dist.send(parcel, 0) if rank else dist.recv(parcel, 1)
dist.barrier()
if rank == 0:
    print(sum(weight.sum().item() for weight in model.parameters()), gathered, parcel, share)
dist.destroy_process_group()
